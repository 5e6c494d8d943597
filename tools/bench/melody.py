"""The speed of the improviser: answering, learning, and training a style."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from sideman.models.melody.improviser import Improviser
from sideman.models.melody.turn import AnswerControls, CuePhrase, Place
from sideman.models.music.keys import KEYS
from sideman.models.music.performance import NOTE, Performance
from sideman.models.music.scales import Scale
from sideman.models.music.timeline import Timeline
from sideman.realtime.engine.reply import timed_notes
from sideman.realtime.midi_file.files import write_performance
from sideman.tools.bench.process import SIDEMAN, run_timed
from sideman.tools.bench.table import Size, Table, timings_s
from sideman.trained.catalogue import AUTO_STYLE, DEFAULT_STYLE, load_style

_PERIOD_S = 0.5
_TUNE_NOTES = 170  # as in a folk tune with its repeats
_EVENING_PHRASES = 200


def phrases(count: int, notes: int) -> list[CuePhrase]:
    """Melodies in every key, improvised from two notes."""
    improviser, made = Improviser(load_style(DEFAULT_STYLE), seed=0), []
    for number in range(count):
        key = KEYS[number % len(KEYS)]
        start = [(0.0, 0.25, 60 + key.tonic, 80, 0), (0.25, 0.5, 67 + key.tonic, 80, 0)]
        cue = CuePhrase(np.array(start, NOTE), Scale.of(key), Timeline(0.0, _PERIOD_S))
        answer = improviser.answer(cue, AnswerControls(notes=notes))
        made.append(replace(cue, notes=timed_notes(answer, cue.timeline)))
    return made


def measure(size: Size) -> list[Table]:
    return [_live(size.pick(3, 300, 3000)), _training(size.pick((), (100,), (100, 1000)))]


def _live(repeats: int) -> Table:
    short, long, four_bars = phrases(repeats + 1, 16), phrases(1, 2000), Place(bars=4)

    def row(
        work: str, style: str, cues: list[CuePhrase], learns: bool = False
    ) -> list[str | float | None]:
        improviser, upcoming = Improviser(load_style(style), seed=0), iter(cues)
        for cue in short[-_EVENING_PHRASES:]:
            improviser.learn(replace(cue))

        call = improviser.learn if learns else partial(improviser.answer, place=four_bars)
        taken_s = timings_s(lambda: call(next(upcoming)), repeats)
        return [work, *np.percentile(1e3 * taken_s, (50, 99))]

    rows = [
        row("An answer of four bars", DEFAULT_STYLE, short),
        row("The same, to a cue of 2,000 notes", DEFAULT_STYLE, long * (repeats + 1)),
        row("The same, choosing the style", AUTO_STYLE, short),
        row("Learning a 16-note phrase", DEFAULT_STYLE, short, learns=True),
    ]
    method = (
        f"Whole calls from Python, back to back, after learning {_EVENING_PHRASES} phrases. "
        "Each cue is a new one of 16 notes, unless the row says otherwise."
    )
    return Table("The improviser", method, ["Work", "p50 (ms)", "p99 (ms)"], rows)


def _training(counts: tuple[int, ...]) -> Table:
    rows: list[list[str | float | None]] = []
    for count in (2, *counts):
        with TemporaryDirectory() as folder:
            for number, cue in enumerate(phrases(count, _TUNE_NOTES)):
                write_performance(Path(folder, f"tune-{number}.mid"), Performance(cue.notes))
            style = Path(folder, "style.safetensors")
            rows.append([count, *run_timed(SIDEMAN, "train", "style", folder, "-o", style)])
    method = (
        f"`sideman train style` as a new process, on unlabelled files of {_TUNE_NOTES} notes: "
        "reading, tracking keys, evolving both libraries and saving."
    )
    rows = rows[1:] or rows  # the first run may have had to compile
    return Table("Training a style", method, ["Tunes", "Time (s)", "Peak memory (MB)"], rows)
