"""Composing a phrase. The hypernetwork proposes each note, and the rules of a phrase narrow it."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import inlined, kernel
from sideman.models.melody import pitch_views
from sideman.models.melody import staff as row
from sideman.models.melody.echo import run_length
from sideman.models.melody.library import Layout, match, room_for_matches, softmax, vote
from sideman.models.melody.notation import STRAIGHT, move_offbeat, nearest_span, next_beat
from sideman.models.melody.pitch_sight import past_the_opening, see_pitch
from sideman.models.melody.rhythm_views import see_rhythm
from sideman.models.melody.scales import IN_KEY, STABLE
from sideman.models.melody.staff import SPAN_TICKS, TICKS_PER_BEAT, Staff
from sideman.models.melody.views import Floats, Values

PLAN = np.dtype(
    [
        ("notes", "i8"),  # the most that there may be
        ("last_tick", "i8"),  # where the last note starts; negative to play all of `notes`
        ("last_span_ticks", "i8"),
        ("lowest", "i8"),
        ("highest", "i8"),
        ("key", "i8"),
        ("chord", "i8"),
        ("longest_quote", "i8"),  # in notes
        ("chromatic_limit", "f8"),  # the most chance that a note has of leaving the key
        ("temperature", "f8"),
        ("quoting", "f8"),  # added to a score for each level of echo
        ("busyness", "f8"),  # added to a score for each halving of the span
        ("period_s", "f8"),
        ("swing", "f8"),
    ],
    align=True,
)
Plan: TypeAlias = Any  # a PLAN record
Voters: TypeAlias = tuple[Layout, Floats, Layout, Floats]  # the style's library, and the player's

# What the rules add to a score. A stronger rule wins where they cannot all be kept.
_NEVER, _AVOID = -1000.0, -100.0
_CHORD_VOTES = np.array([0.0, 1.2, -1.2, 0.0])  # by chord role, on a beat; half of it elsewhere
_TONIC_ENDING = 0.8
_THEME = 2.5  # for keeping a note of the phrase that is being varied
_LOG_SPANS = np.log2(SPAN_TICKS / TICKS_PER_BEAT)
_LONGEST_LOOP = 8
_ROWS = len(pitch_views.VIEWS.named)  # enough for either question's views


@kernel
def compose(
    staff: Staff,
    first: int,
    plan: Plan,
    pitch_voters: Voters,
    rhythm_voters: Voters,
    theme: Staff,
    dice: NDArray[np.float64],
) -> int:
    """Write a phrase on the staff from column `first`, and return how many notes it has.

    If `theme` has any notes, the phrase is a variation on it. `dice` has three for each note.
    """
    pitches, spans = np.arange(plan.lowest, plan.highest + 1), np.arange(len(SPAN_TICKS))
    context = np.zeros(_ROWS, np.uint8)
    pitch_options = np.zeros((_ROWS, len(pitches)), np.uint8)
    span_options = np.zeros((_ROWS, len(spans)), np.uint8)
    start_tick = next_beat(int(staff[row.TICK, first - 1]), int(staff[row.SPAN, first - 1]))
    start_s = staff[row.ONSET_S, first - 1] + 2 ** staff[row.LOG_SPAN, first - 1]
    changed = int(dice[0, 2] * (theme.shape[1] - 1))  # a variation differs here at least
    tick = 0
    for index in range(plan.notes):
        note = first + index
        is_last = index == plan.notes - 1 or tick == plan.last_tick
        staff[row.HEARD, note], staff[row.KEY, note] = note, plan.key
        staff[row.CHORD, note], staff[row.TICK, note] = plan.chord, start_tick + tick
        staff[row.ONSET_S, note] = start_s + seconds(plan, tick)

        see_pitch(staff, note, pitches, context, pitch_options)
        past_the_opening(pitch_options)
        scores = _poll(pitch_voters, context, pitch_options, plan.temperature)
        _shape_pitches(scores, pitch_options, plan, tick, is_last)
        _forbid_repeats(scores, staff, first, note, plan)
        if index < theme.shape[1] and plan.lowest <= theme[row.PITCH, index] <= plan.highest:
            kept = int(theme[row.PITCH, index]) - plan.lowest
            scores[kept] += _AVOID if index == changed else _THEME
        softmax(scores)
        _keep_to_key(scores, staff, note, plan)
        row.write_pitch(staff, note, pitches[_draw(scores, dice[index, 0])])

        if is_last:
            span, span_ticks = nearest_span(plan.last_span_ticks), plan.last_span_ticks
        else:
            see_rhythm(staff, note, spans, context, span_options)
            scores = _poll(rhythm_voters, context, span_options, math.sqrt(plan.temperature))
            _shape_spans(scores, plan, tick, plan.notes - 1 - index)
            if index < theme.shape[1]:
                scores[int(theme[row.SPAN, index])] += 3 * _THEME
            softmax(scores)
            span = _draw(scores, dice[index, 1])
            span_ticks = SPAN_TICKS[span]
        span_s = seconds(plan, tick + span_ticks) - seconds(plan, tick)
        row.write_lengths(staff, note, span_s, span_s, span)
        tick += span_ticks
        if is_last:
            return index + 1
    return 0


@kernel
def seconds(plan: Plan, tick: int) -> float:
    """When a tick falls. Swing moves the off-beat and its sixteenths, and leaves triplets alone."""
    beats = tick / TICKS_PER_BEAT
    return float(plan.period_s * (beats if tick % 3 else move_offbeat(beats, STRAIGHT, plan.swing)))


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
def _shape_pitches(scores: Floats, options: Values, plan: Plan, tick: int, is_last: bool) -> None:
    stress = 1.0 if tick % TICKS_PER_BEAT == 0 else 0.5
    for candidate in range(len(scores)):
        tone, role = (plan.lowest + candidate) % 12, options[pitch_views.CHORD, candidate]
        echo = max(options[pitch_views.ECHO, candidate], options[pitch_views.SEQUENCE, candidate])
        scores[candidate] += plan.quoting * max(echo, 5) + stress * _CHORD_VOTES[role]
        if is_last:
            # Over a chord, a chord tone is stable, and best if the key's own chord has it too.
            scores[candidate] += _NEVER * (role > 1)
            scores[candidate] += (_AVOID / 50 if role else _NEVER) * (not STABLE[plan.key, tone])
            scores[candidate] += _TONIC_ENDING * (plan.key >= 0 and tone == plan.key % 12)
            scores[candidate] += _AVOID * (
                options[pitch_views.CLASS_USED, candidate] < 4 and plan.key < 0
            )


@kernel
def _forbid_repeats(scores: Floats, staff: Staff, first: int, note: int, plan: Plan) -> None:
    """No figure comes a third time running, and no quotation goes on too long."""
    written = note - first
    for then in range(note - row.remembered(staff, note), note):
        ago = note - then
        if ago <= min(written, _LONGEST_LOOP):
            limit = max(ago + ago // 2, 4 if ago == 1 else 5)
        else:
            limit = plan.longest_quote
        candidate = int(staff[row.PITCH, then]) - plan.lowest
        if limit <= min(written, then) and 0 <= candidate < len(scores):
            scores[candidate] += _AVOID * (run_length(staff, row.PITCH, then, note, limit) == limit)


@kernel
def _keep_to_key(chances: Floats, staff: Staff, note: int, plan: Plan) -> None:
    """Limit the chance of a note outside both key and chord, and resolve such a note by step."""
    last = int(staff[row.PITCH, note - 1])
    was_outside = not _belongs(plan, last)
    inside = outside = 0.0
    for candidate in range(len(chances)):
        pitch = plan.lowest + candidate
        if was_outside and abs(pitch - last) > 2:
            chances[candidate] *= 0.3
        if _belongs(plan, pitch):
            inside += chances[candidate]
        else:
            outside += chances[candidate]
    allowed = inside * plan.chromatic_limit / (1 - plan.chromatic_limit)
    for candidate in range(len(chances)):
        if 0 < allowed < outside and not _belongs(plan, plan.lowest + candidate):
            chances[candidate] *= allowed / outside


@inlined
def _belongs(plan: Plan, pitch: int) -> bool:
    return bool(IN_KEY[plan.key, pitch % 12] or plan.chord >> pitch % 12 & 1)


@kernel
def _shape_spans(scores: Floats, plan: Plan, tick: int, notes_left: int) -> None:
    """Keep to one division of each beat, and bring the last note in on a beat."""
    for span in range(len(scores)):
        landing = tick + SPAN_TICKS[span]
        scores[span] -= plan.busyness * _LOG_SPANS[span]
        place, landing_place = tick % TICKS_PER_BEAT, landing % TICKS_PER_BEAT
        duple = place % 3 == 0 and landing_place % 3 == 0
        triple = place % 2 == 0 and landing_place % 2 == 0
        # A triplet stays within its beat, and does not start after a silent one.
        stray = (
            (place % 3 or landing_place % 3) and landing_place and landing_place < SPAN_TICKS[span]
        )
        if stray or not (duple or triple) or landing > plan.last_tick >= 0:
            scores[span] += _NEVER
        if notes_left == 1 and landing_place:
            scores[span] += _AVOID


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
