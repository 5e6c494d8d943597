"""When Sideman's turn comes of itself: after a pause, or after the player's bars."""

import math

from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.phrase import Phrase
from sideman.realtime.engine.time.grid import Grid

FEWEST_NOTES = 3  # one or two are a slip of the hand
NOTICE_S = 0.03  # between planning a note and its time, which leaves room for a late wake-up

_SHORTEST_PAUSE_S = 0.2
_STRIDES_IN_A_PAUSE = 1.5
_LONGEST_STRIDE_S = 2.0
_STRAY_S = 2.0  # after which a note or two are not the start of something slow


def pause_end_s(phrase: Phrase, grid: Grid, controls: Controls) -> float:
    """When the silence will have been long enough. The gaps in slow staccato never are."""
    if len(phrase) < FEWEST_NOTES:
        return phrase.quiet_from_s + _STRAY_S
    pause_s = max(controls.pause_beats * grid.period_s, _SHORTEST_PAUSE_S)
    overdue_s = _STRIDES_IN_A_PAUSE * min(phrase.stride_s, _LONGEST_STRIDE_S)
    return max(phrase.quiet_from_s + pause_s, phrase.last_onset_s + overdue_s)


class Trade:
    """Counts the player's bars."""

    def __init__(self) -> None:
        self._began_s = math.inf
        self._handed_over_s = -math.inf

    def hear_note(self, time_s: float, grid: Grid, bar_beats: int, knows_bars: bool) -> None:
        if self._began_s < math.inf:
            return
        # A pickup before the end of Sideman's bars, or a rest after it, leaves the form intact.
        if abs(time_s - self._handed_over_s) < bar_beats * grid.period_s:
            self._began_s = self._handed_over_s
        else:
            self._began_s = grid.nearest_s(time_s, bar_beats) if knows_bars else time_s

    def end_s(self, grid: Grid, controls: Controls) -> float:
        """The downbeat after the player's last bar; infinite until they begin."""
        if self._began_s == math.inf:
            return math.inf
        return grid.nearest_s(self._began_s + traded_beats(controls) * grid.period_s)

    def hand_over(self, time_s: float) -> None:
        """The player's next turn is due at this time."""
        self._began_s, self._handed_over_s = math.inf, time_s


def traded_beats(controls: Controls) -> int:
    return controls.trade_bars * controls.beats_per_bar
