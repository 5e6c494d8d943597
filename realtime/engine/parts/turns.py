"""When Sideman's turn comes of itself: after a pause, after the player's bars, or over chords."""

import math

from sideman.models.music.timeline import SURE_BAR, Timeline
from sideman.realtime.engine.context import Context
from sideman.realtime.engine.parts.phrase import Phrase

FEWEST_NOTES = 3  # one or two are a slip of the hand

_SHORTEST_PAUSE_S = 0.2
_STRIDES_IN_A_PAUSE = 1.5
_LONGEST_STRIDE_S = 2.0
_STRAY_S = 2.0  # after which a note or two are not the start of something slow
_BARS_BEFORE_A_SOLO, _BARS_IF_UNSURE = 2, 4  # in which to hear the bar and the chords
_RUNNING_BEATS, _DOUBTFUL_BAR = 1.25, 0.45
_LONGEST_REST_BEATS = 2.25  # in comping


def pause_end_s(phrase: Phrase, context: Context, notes_under_it: int = 0) -> float:
    """When the silence will have been long enough. The gaps in slow staccato never are."""
    if len(phrase) + notes_under_it < FEWEST_NOTES:
        return phrase.quiet_from_s + _STRAY_S
    pause_s = max(context.controls.pause_beats * context.timeline.period_s, _SHORTEST_PAUSE_S)
    overdue_s = _STRIDES_IN_A_PAUSE * min(phrase.stride_s, _LONGEST_STRIDE_S)
    return max(phrase.quiet_from_s + pause_s, phrase.notes[-1].onset_s + overdue_s)


def solo_start_s(comping: Phrase, melody: Phrase, context: Context) -> float:
    """The first bar line by which the chords are under way and any melody is over."""
    timeline = context.timeline
    bars = _BARS_BEFORE_A_SOLO if timeline.bar_confidence >= SURE_BAR else _BARS_IF_UNSURE
    soonest_s = timeline.nearest_bar_s(comping.began_s) + bars * timeline.bar_s
    quiet_s = pause_end_s(melody, context) if melody else -math.inf
    return timeline.next_bar_s(max(soonest_s, quiet_s, context.now_s + context.notice_s))


def has_stopped(comping: Phrase, context: Context) -> bool:
    """Whether the player's chords are over, and not only resting."""
    if not (comping and context.is_comping):
        return not context.is_comping
    rest_s = max(_LONGEST_REST_BEATS * context.timeline.period_s, 2 * comping.stride_s)
    return not context.held and context.now_s - comping.quiet_from_s > rest_s


class Trade:
    """Counts the player's bars."""

    def __init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        self._began_s = math.inf  # the player's present turn
        self._first_s: float | None = None  # their first, until Sideman has played a whole turn
        self._handed_over_s = self._put_off_s = self._cut_off_s = -math.inf
        self._last: tuple[int, float] | None = None  # the beats and period of that turn

    def hear_note(self, time_s: float, is_melody: bool, timeline: Timeline) -> None:
        soonest_s = self._handed_over_s - (timeline.bar_s if is_melody else 0)
        if self._began_s < math.inf or time_s < soonest_s:
            return  # counted already, or still Sideman's turn
        # An upbeat before the end of Sideman's bars, or a late entry after it, keeps the form.
        if time_s - self._handed_over_s < 2 * timeline.bar_s:
            self._began_s = self._handed_over_s
        else:
            self.restart()
            self._began_s = self._first_s = time_s

    def bars(self, context: Context) -> int:
        """In a turn. Once under way it keeps its length, though 2/4 come to be heard as 4/4."""
        timeline, bars = context.timeline, context.controls.trade_bars
        if self._last is None:
            return bars * self._doubling(context)
        beats, period_s = self._last
        octaves = math.log2(beats * period_s / (bars * timeline.bar_s))
        kept = bars * 2.0 ** round(octaves)
        return int(kept) if kept.is_integer() and abs(octaves - round(octaves)) < 0.2 else bars

    def end_s(self, context: Context) -> float:
        """The bar line after the player's last bar; infinite until they begin."""
        if self._began_s == math.inf:
            return math.inf
        return context.timeline.nearest_bar_s(self.due_s(context))

    def due_s(self, context: Context) -> float:
        """Roughly the same, even for a player who has yet to come in."""
        began_s = self._handed_over_s if self._began_s == math.inf else self._began_s
        return began_s + self.bars(context) * context.timeline.bar_s

    def wake_s(self, context: Context) -> float:
        return max(self.end_s(context) - context.notice_s, self._put_off_s)

    def puts_off(self, melody: Phrase, context: Context) -> bool:
        """A first turn waits a beat at a time, while the melody runs on and the bar is in doubt."""
        timeline, now_s = context.timeline, context.now_s
        runs_on = melody and now_s - melody.notes[-1].onset_s < _RUNNING_BEATS * timeline.period_s
        is_short = timeline.metre.beats < 4 and not context.controls.beats_per_bar
        is_early = timeline.beats(now_s) - timeline.beats(self.end_s(context)) < 2.5
        if (
            runs_on
            and is_short
            and is_early
            and timeline.bar_confidence < _DOUBTFUL_BAR
            and not self._last
        ):
            self._put_off_s = now_s + timeline.period_s
        return self._put_off_s > now_s

    def _doubling(self, context: Context) -> int:
        """A count that ended while the player was still playing was of half their bars."""
        turn_s = context.controls.trade_bars * context.timeline.bar_s
        return 2 if self._first_s is not None and self._first_s + turn_s < self._cut_off_s else 1

    def hand_over(self, time_s: float) -> None:
        """The player's next turn is due at this time."""
        self._began_s, self._handed_over_s = math.inf, time_s

    def move_hand_over(self, time_s: float) -> None:
        self._handed_over_s = time_s

    def hear_whole_turn(self, beats: int, period_s: float) -> None:
        self._first_s, self._last = None, (beats, period_s)

    def forget_length(self) -> None:
        self._last = None

    def hear_turn_cut_off(self, context: Context) -> None:
        """If it was the first, the player had not finished, and their bars are counted again."""
        if self._first_s is not None and self._cut_off_s == -math.inf:
            self._began_s, self._handed_over_s = self._first_s, -math.inf
            self._cut_off_s = context.now_s
