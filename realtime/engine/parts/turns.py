"""When Sideman's turn comes of itself: after a pause, or over the player's chords."""

import math

from sideman.models.music.timeline import SURE_BAR
from sideman.realtime.engine.context import Context
from sideman.realtime.engine.parts.phrase import Phrase

FEWEST_NOTES = 3  # one or two are a slip of the hand

_SHORTEST_PAUSE_S = 0.2
_STRIDES_IN_A_PAUSE = 1.5
_LONGEST_STRIDE_S = 2.0
_STRAY_S = 2.0  # after which a note or two are not the start of something slow
_BARS_BEFORE_A_SOLO, _BARS_IF_UNSURE = 2, 4  # in which to hear the bar and the chords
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
