"""The rules of a phrase. Each adds to the candidates' scores, or rescales their chances."""

import math

import numpy as np

from sideman.models.hypernetwork.views import Floats, Values
from sideman.models.jit import inlined, kernel
from sideman.models.melody.compose.key_notes import IN_KEY, STABLE
from sideman.models.melody.compose.planning import Plan
from sideman.models.melody.features import pitch_views
from sideman.models.melody.features.echo import run_length
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.quantising import STRAIGHT
from sideman.models.melody.notation.staff import SPAN_TICKS, TICKS_PER_BEAT, Staff

# A stronger rule wins where they cannot all be kept.
_NEVER, AVOID = -1000.0, -100.0
_CHORD_VOTES = np.array([0.0, 1.2, -1.2, 0.0])  # by chord role, on a beat; half of it elsewhere
_TONIC_ENDING = 0.5
_APPROACH = 0.4  # for a note a step from the tonic, just before the end
_LAST_LEAP = -0.2  # for each semitone of a leap to the last note
_LUNGE = -2.0  # for a leap of more than an octave
_WIDENING = 0.27  # for a new highest or lowest note, until the answer is as wide as the cue
_CATCHING_UP = 0.25  # busyness, for each note that the answer is behind its pace
_DAWDLING, _FLURRY = -0.8, -2.0
_SWUNG_SIXTEENTH = -3.0
_SLACK_NOTES = 1.0  # behind or ahead, that need no correcting
_LOG_SPANS = np.log2(SPAN_TICKS / TICKS_PER_BEAT)
_LONGEST_LOOP = 8
_WIDTH_NOTES = 24


@kernel
def follow_controls(scores: Floats, options: Values, plan: Plan, tick: int) -> None:
    stress = 1.0 if tick % TICKS_PER_BEAT == 0 else 0.5
    for candidate in range(len(scores)):
        echo = max(options[pitch_views.ECHO, candidate], options[pitch_views.SEQUENCE, candidate])
        scores[candidate] += plan.quoting * max(echo, 5)
        scores[candidate] += stress * _CHORD_VOTES[options[pitch_views.CHORD, candidate]]


@kernel
def widen(scores: Floats, staff: Staff, first: int, note: int, plan: Plan) -> None:
    """Cover as much ground as the cue did, but not in one bound."""
    lowest, highest, last = 127, 0, int(staff[row.PITCH, note - 1])
    for then in range(max(first, note - _WIDTH_NOTES), note):
        pitch = int(staff[row.PITCH, then])
        lowest, highest = min(lowest, pitch), max(highest, pitch)
    for candidate in range(len(scores)):
        pitch = plan.lowest + candidate
        widens = highest - lowest < plan.compass and not lowest <= pitch <= highest
        scores[candidate] += _WIDENING * widens + _LUNGE * (abs(pitch - last) > 12)


@kernel
def approach_tonic(scores: Floats, plan: Plan) -> None:
    for candidate in range(len(scores) if plan.key >= 0 else 0):
        over_tonic = (plan.lowest + candidate - plan.key) % 12
        scores[candidate] += _APPROACH * (over_tonic == 2 or over_tonic == 11)


@kernel
def come_to_rest(scores: Floats, options: Values, plan: Plan, last: int) -> None:
    """End on a note of the held chord, or else of the key's own, or else on one much played."""
    for candidate in range(len(scores)):
        pitch = plan.lowest + candidate
        tone, stable = pitch % 12, STABLE[plan.key, pitch % 12]
        if plan.chord:
            scores[candidate] += _NEVER * (not plan.chord >> tone & 1) + _TONIC_ENDING * stable
        elif plan.key >= 0:
            scores[candidate] += _NEVER * (not stable) + _TONIC_ENDING * (tone == plan.key % 12)
        else:
            scores[candidate] += AVOID * (options[pitch_views.CLASS_USED, candidate] < 3)
        scores[candidate] += _LAST_LEAP * max(abs(pitch - last) - 2, 0)


@kernel
def forbid_repeats(scores: Floats, staff: Staff, first: int, note: int, plan: Plan) -> None:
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
            scores[candidate] += AVOID * (run_length(staff, row.PITCH, then, note, limit) == limit)


@kernel
def keep_to_key(chances: Floats, staff: Staff, note: int, plan: Plan) -> None:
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
def shape_spans(scores: Floats, plan: Plan, tick: int, index: int) -> None:
    """Keep the pace and one division of each beat, and bring the last note in on a beat."""
    behind = tick / plan.pace_ticks - index + 0.5
    behind = math.copysign(min(max(abs(behind) - _SLACK_NOTES, 0.0), 3.0), behind)
    for span in range(len(scores)):
        landing = tick + SPAN_TICKS[span]
        scores[span] -= (plan.busyness + _CATCHING_UP * behind) * _LOG_SPANS[span]
        scores[span] += _DAWDLING * (SPAN_TICKS[span] > plan.long_ticks)
        scores[span] += _FLURRY * (SPAN_TICKS[span] < plan.short_ticks)
        place, landing_place = tick % TICKS_PER_BEAT, landing % TICKS_PER_BEAT
        duple = place % 3 == 0 and landing_place % 3 == 0
        triple = place % 2 == 0 and landing_place % 2 == 0
        # A triplet stays within its beat, and does not start after a silent one.
        stray = (
            (place % 3 or landing_place % 3) and landing_place and landing_place < SPAN_TICKS[span]
        )
        if stray or not (duple or triple) or landing > plan.last_tick >= 0:
            scores[span] += _NEVER
        if plan.swing > STRAIGHT:
            # Swing bends sixteenths out of shape, and moves the off-beat onto the last triplet.
            scores[span] += _SWUNG_SIXTEENTH * (landing_place % 2)
            scores[span] += _NEVER * (place == TICKS_PER_BEAT // 2 and SPAN_TICKS[span] == 2)
        too_long = 0 < plan.last_tick < 2 * SPAN_TICKS[span]
        if too_long or (index == plan.notes - 2 and landing_place):
            scores[span] += AVOID
