"""How well a generated loop is foretold from its notes alone, with the beat heard too."""

import msgspec
import numpy as np

from sideman.models.listening.chords.forecast import Progressions
from sideman.models.listening.chords.form import chord_code, triad_of
from sideman.models.listening.chords.harmony import HarmonyTracker
from sideman.models.listening.time.tracker import TimeTracker
from sideman.models.rnn.network import Network
from sideman.tools.display.console import progress
from sideman.tools.synthetic.comping import Comping, comping

_ROUNDS = 3
_LONGEST_LOOP_BARS = 12
_ASKED_BEATS_BEFORE = 0.25  # the bar line


class LoopScores(msgspec.Struct, frozen=True):
    """The share of bar lines whose triad was foretold, as a mean over loops."""

    second_round: float
    third_round: float


def score_loops(
    chords: Network, time: Network, progressions: Progressions, count: int, seed: str = "test"
) -> LoopScores:
    """Loops of 2 to 12 bars in every texture and metre, half of them under a tune."""
    rows = []
    with progress("Playing loops", count) as advance:
        for number in range(count):
            loop = comping(
                f"{seed} loop {number}",
                hands="both" if number % 2 else "comping",
                bars=_ROUNDS * _LONGEST_LOOP_BARS,
            )
            is_right = _foretold(loop, HarmonyTracker(chords, progressions), TimeTracker(time))
            rows.append(np.reshape(is_right, (_ROUNDS, -1)).mean(axis=1)[1:])
            advance()
    return LoopScores(*np.mean(rows, axis=0).tolist())


def _foretold(loop: Comping, harmony: HarmonyTracker, time: TimeTracker) -> list[bool]:
    messages, is_right = loop.performance.messages(), []
    for bar_line_s in loop.bar_lines_s[: _ROUNDS * loop.loop_bars].tolist():
        asked_s = bar_line_s - _ASKED_BEATS_BEFORE * 60 / loop.tempo_bpm
        heard, messages = np.split(messages, [np.searchsorted(messages["time_s"], asked_s)])
        harmony.hear(heard, time.hear(heard, asked_s).beats, asked_s)
        from_s = harmony.beat.time_s if harmony.beat else bar_line_s
        ahead = round((bar_line_s - from_s) / time.timeline.period_s)
        guess = harmony.forecast.expect(1, after_beats=ahead).chords[0].chord
        truth = [chord for time_s, chord in loop.chords if time_s <= bar_line_s][-1]
        is_right.append(bool(guess) and triad_of(chord_code(guess)) == triad_of(chord_code(truth)))
    return is_right
