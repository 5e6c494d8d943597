"""The speed of planning a bar of bass and chords."""

from collections.abc import Callable
from itertools import cycle

import numpy as np

from sideman.models.accompaniment.accompanist import Accompanist, DueBeat
from sideman.models.accompaniment.following import Follower, PlayerHeard
from sideman.models.music.timeline import Metre, PlannedNote, Timeline
from sideman.tools.bench.table import Size, Table, timings_s
from sideman.tools.synthetic.comping import comping
from sideman.tools.training.accompaniment.arrangements import generated
from sideman.trained.accompaniment import shipped_harmoniser, shipped_textures

_BARS, _BAR_BEATS, _HEARD_BEATS = 64, 4, 12


def measure(size: Size) -> list[Table]:
    repeats = size.pick(3, 1000, 10_000)
    rows: list[list[str | float | None]] = [
        [style, *np.percentile(1e3 * timings_s(_bar_planner(style), repeats), (50, 99))]
        for style in ("default", "pop", "lieder", "jazz")
    ]
    method = (
        "Whole bars of 4/4 under a generated melody, back to back: choosing the chord on each of "
        "four beats, drawing a new figure when one is due, and planning the notes of both parts."
    )
    return [
        Table("Planning a bar of accompaniment", method, ["Style", "p50 (ms)", "p99 (ms)"], rows)
    ]


def _bar_planner(style: str) -> Callable[[], None]:
    piece = comping(0, hands="tune", metre=Metre(), bars=_BARS, upbeat_beats=0, unevenness_s=0)
    melody, textures = generated(piece, "").melody(), shipped_textures()
    follower = Follower(shipped_harmoniser(), Accompanist(textures.walking, seed=0))

    def due(beat: int) -> tuple[DueBeat, PlayerHeard]:
        place, first = beat % _BAR_BEATS, beat - beat % _BAR_BEATS
        heard = [
            PlannedNote(onset - first, release - first, *rest)
            for onset, release, *rest in melody
            if -_HEARD_BEATS < onset - beat < 0.01
        ]
        return (
            DueBeat(place, Timeline(0, 0.6), piece.scales[0].scale, textures.hand(style)),
            PlayerHeard(heard, (), (), None, ()),
        )

    beats = cycle([due(beat) for beat in range(_BARS * _BAR_BEATS)])

    def plan_bar() -> None:
        for _ in range(_BAR_BEATS):
            follower.on_beat(*next(beats))

    return plan_bar
