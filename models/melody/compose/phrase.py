"""Growing one phrase, note by note. The hypernetwork proposes, and the rules narrow the choice."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.hypernetwork.library import Layout, match, room_for_matches, softmax, vote
from sideman.models.hypernetwork.views import Floats, Integers, Values
from sideman.models.jit import kernel, subroutine
from sideman.models.melody.compose import rules
from sideman.models.melody.compose.rules import Plan
from sideman.models.melody.features import form, pitch_views
from sideman.models.melody.features.pitch_features import past_the_opening, see_pitch
from sideman.models.melody.features.rhythm_views import see_rhythm
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.changes import Changes, write_chords
from sideman.models.melody.notation.quantising import swung_beats
from sideman.models.melody.notation.relations import KIND_COUNT, SEQUENCE
from sideman.models.melody.notation.staff import SPAN_TICKS, Staff

Voters: TypeAlias = tuple[Layout, Floats, Layout, Floats]  # the style's library, and the player's
Dice: TypeAlias = NDArray[np.float64]  # two throws for each note of the phrase

_STEADIER = 0.85  # a stray note value jars more than a stray pitch
_ROWS = len(pitch_views.VIEWS.named)  # enough for either question's views


@kernel
def grow(
    staff: Staff,
    note: int,
    plan: Plan,
    bars: Integers,
    changes: Changes,
    pitch_voters: Voters,
    rhythm_voters: Voters,
    theme: Staff,
    dice: Dice,
) -> int:
    """Write from column `note`, whose tick is set, and return the column after the phrase's last.

    `bars` has the relation of each. If `theme` has any notes, the phrase is a variation on it. A
    negative pitch there is one that has to change.
    """
    spans = np.arange(0, len(SPAN_TICKS))
    context, options = np.zeros(_ROWS, np.uint8), np.zeros((_ROWS, len(spans)), np.uint8)
    while staff[row.TICK, note] < plan.stop:
        _write_place(staff, note, plan, bars, changes)
        tick, then = int(staff[row.TICK, note]), 0
        while then < theme.shape[1] and theme[row.TICK, then] < tick:
            then += 1
        is_in_theme = then < theme.shape[1] and theme[row.TICK, then] == tick
        themed = int(theme[row.PITCH, then]) if is_in_theme else 0
        if is_in_theme and tick < plan.theme_until:
            row.write_pitch(staff, note, themed)
        else:
            _choose_pitch(staff, note, plan, pitch_voters, themed, dice[note - plan.first, 0])
        if rules.is_last(staff, note, plan):
            return note + 1
        see_rhythm(staff, note, spans, context, options)
        scores = _poll(rhythm_voters, context, options, _STEADIER * math.sqrt(plan.temperature))
        rules.shape_spans(scores, options, staff, note, plan)
        if themed >= 0 and then + is_in_theme < theme.shape[1]:
            for span in range(len(scores)):
                rejoins = tick + SPAN_TICKS[span] == theme[row.TICK, then + is_in_theme]
                scores[span] += plan.theme_span * rejoins
        span = _draw(scores, dice[note - plan.first, 1])
        landing = tick + SPAN_TICKS[span]
        span_s = plan.period_s * (swung_beats(landing, plan.swing) - swung_beats(tick, plan.swing))
        row.write_lengths(staff, note, span_s, span_s, span)
        note += 1
        staff[row.TICK, note] = landing
    return note


@subroutine
def _write_place(staff: Staff, note: int, plan: Plan, bars: Integers, changes: Changes) -> None:
    """All that is known of a note before its pitch."""
    tick = staff[row.TICK, note]
    staff[row.HEARD, note], staff[row.KEY, note], staff[row.DUE, note] = note, plan.key, tick
    staff[row.METRE, note], staff[row.BAR_LENGTH, note] = plan.metre, row.bar_ticks(plan.metre)
    staff[row.LAG, note], staff[row.ANSWERS, note] = plan.lag, plan.answers
    staff[row.INTO_PHRASE, note], staff[row.OPENS, note] = tick - plan.bar_line, note == plan.first
    staff[row.GOAL, note], staff[row.TO_CLOSE, note] = plan.goal, plan.close - tick
    if note:
        staff[row.ONSET_S, note] = staff[row.ONSET_S, note - 1] + 2 ** staff[row.LOG_SPAN, note - 1]
    write_chords(staff, note, note + 1, changes)
    bar = row.clamp(int(tick - plan.bar_line) // row.bar_ticks(plan.metre), 0, len(bars) - 1)
    staff[row.RELATION, note], kind = bars[bar], bars[bar] % KIND_COUNT
    chord = int(staff[row.CHORD, note])
    if chord and kind > SEQUENCE and row.weight(int(tick), plan.metre) == row.DOWNBEAT:
        # A bar that would not suit its new chord is moved to another pitch.
        lag: Any = np.int64(form.MODEL)  # a constant would compile the function over again
        then, meeting, _, _, _ = form.look_back(staff, note, lag)
        if meeting and not row.has_tone(chord, int(staff[row.PITCH, then])):
            staff[row.RELATION, note] = bars[bar] = bars[bar] - kind + SEQUENCE


@subroutine
def _choose_pitch(
    staff: Staff, note: int, plan: Plan, voters: Voters, themed: int, die: float
) -> None:
    pitches = np.arange(plan.lowest, plan.highest + 1)
    context, options = np.zeros(_ROWS, np.uint8), np.zeros((_ROWS, len(pitches)), np.uint8)
    see_pitch(staff, note, pitches, context, options)
    past_the_opening(options)
    scores = _poll(voters, context, options, plan.temperature)
    rules.shape_pitches(scores, options, staff, note, plan)
    if themed and plan.lowest <= abs(themed) <= plan.highest:
        scores[abs(themed) - plan.lowest] += plan.theme_pitch if themed >= 0 else rules.AVOID
    row.write_pitch(staff, note, pitches[_draw(scores, die)])


@subroutine
def _poll(voters: Voters, context: Values, options: Values, temperature: float) -> Floats:
    scores = np.zeros(options.shape[1], np.float32)
    for layout, weights in ((voters[0], voters[1]), (voters[2], voters[3])):
        matched = room_for_matches(layout, len(scores))
        match(layout, context, options, matched)
        vote(weights, matched, scores)
    for candidate in range(len(scores)):
        scores[candidate] /= temperature
    return scores


@subroutine
def _draw(scores: Floats, die: float) -> int:
    """The candidate on which a throw between 0 and 1 falls."""
    softmax(scores)
    chosen = 0
    for candidate in range(len(scores)):
        if scores[candidate] > 0 and die >= 0:
            chosen = candidate
        die -= scores[candidate]
    return chosen
