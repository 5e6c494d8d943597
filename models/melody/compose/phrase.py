"""Composing a phrase. The hypernetwork proposes each note, and the rules of a phrase narrow it."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.hypernetwork.library import Layout, match, room_for_matches, softmax, vote
from sideman.models.hypernetwork.views import Floats, Values
from sideman.models.jit import inlined, kernel
from sideman.models.melody.compose import rules
from sideman.models.melody.compose.planning import Plan, seconds
from sideman.models.melody.features import pitch_views
from sideman.models.melody.features.pitch_features import past_the_opening, see_pitch
from sideman.models.melody.features.rhythm_views import see_rhythm
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.quantising import next_beat
from sideman.models.melody.notation.staff import SPAN_TICKS, Staff

Voters: TypeAlias = tuple[Layout, Floats, Layout, Floats]  # the style's library, and the player's
Dice: TypeAlias = NDArray[np.float64]  # three throws for each note

_THEME = 3.2  # for keeping a note of the phrase that is being varied
_ROWS = len(pitch_views.VIEWS.named)  # enough for either question's views


@kernel
def choose_pitch(
    staff: Staff,
    first: int,
    index: int,
    tick: int,
    plan: Plan,
    voters: Voters,
    theme: Staff,
    dice: Dice,
) -> None:
    """Write the pitch of note `index`, at `tick`, of a phrase that starts at column `first`.

    If `theme` has any notes, the phrase is a variation on it.
    """
    note, before = first + index, first - 1
    staff[row.HEARD, note], staff[row.KEY, note], staff[row.CHORD, note] = (
        note,
        plan.key,
        plan.chord,
    )
    staff[row.TICK, note] = tick + next_beat(
        int(staff[row.TICK, before]), int(staff[row.SPAN, before])
    )
    staff[row.ONSET_S, note] = (
        seconds(plan, tick) + staff[row.ONSET_S, before] + 2 ** staff[row.LOG_SPAN, before]
    )
    pitches = np.arange(plan.lowest, plan.highest + 1)
    context, options = np.zeros(_ROWS, np.uint8), np.zeros((_ROWS, len(pitches)), np.uint8)
    see_pitch(staff, note, pitches, context, options)
    past_the_opening(options)
    scores = _poll(voters, context, options, plan.temperature)

    rules.follow_controls(scores, options, plan, tick)
    rules.widen(scores, staff, first, note, plan)
    rules.forbid_repeats(scores, staff, first, note, plan)
    if _is_last(plan, index, tick):
        rules.come_to_rest(scores, options, plan, int(staff[row.PITCH, note - 1]))
    elif index == plan.notes - 2 or tick < plan.last_tick <= tick + plan.pace_ticks:
        rules.approach_tonic(scores, plan)
    if index < theme.shape[1] and plan.lowest <= theme[row.PITCH, index] <= plan.highest:
        must_change = index == int(dice[0, 2] * (theme.shape[1] - 1))
        scores[int(theme[row.PITCH, index]) - plan.lowest] += rules.AVOID if must_change else _THEME
    softmax(scores)
    rules.keep_to_key(scores, staff, note, plan)
    row.write_pitch(staff, note, pitches[_draw(scores, dice[index, 0])])


@kernel
def finish_phrase(
    staff: Staff,
    first: int,
    plan: Plan,
    pitch_voters: Voters,
    rhythm_voters: Voters,
    theme: Staff,
    dice: Dice,
) -> int:
    """Carry on from the first note's pitch, and return how many notes the phrase has."""
    spans = np.arange(0, len(SPAN_TICKS))
    context, options = np.zeros(_ROWS, np.uint8), np.zeros((_ROWS, len(spans)), np.uint8)
    index = tick = 0
    while not _is_last(plan, index, tick):
        see_rhythm(staff, first + index, spans, context, options)
        scores = _poll(rhythm_voters, context, options, math.sqrt(plan.temperature))
        rules.shape_spans(scores, plan, tick, index)
        if index < theme.shape[1] - 1:
            scores[int(theme[row.SPAN, index])] += 3 * _THEME
        softmax(scores)
        span = _draw(scores, dice[index, 1])
        span_s = seconds(plan, tick + SPAN_TICKS[span]) - seconds(plan, tick)
        row.write_lengths(staff, first + index, span_s, span_s, span)
        index, tick = index + 1, tick + SPAN_TICKS[span]
        choose_pitch(staff, first, index, tick, plan, pitch_voters, theme, dice)
    return index + 1


@inlined
def _is_last(plan: Plan, index: int, tick: int) -> bool:
    return bool(index == plan.notes - 1 or tick >= plan.last_tick >= 0)


@kernel
def _poll(voters: Voters, context: Values, options: Values, temperature: float) -> Floats:
    scores = np.zeros(options.shape[1], np.float32)
    for layout, weights in ((voters[0], voters[1]), (voters[2], voters[3])):
        matched = room_for_matches(layout, len(scores))
        match(layout, context, options, matched)
        vote(weights, matched, scores)
    for candidate in range(len(scores)):
        scores[candidate] /= temperature
    return scores


@kernel
def _draw(chances: Floats, die: float) -> int:
    """The candidate on which a throw between 0 and 1 falls. The chances need not add up to 1."""
    total, chosen = 0.0, 0
    for chance in chances:
        total += chance
    left = die * total
    for candidate in range(len(chances)):
        if chances[candidate] > 0 and left >= 0:
            chosen = candidate
        left -= chances[candidate]
    return chosen
