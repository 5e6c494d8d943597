"""The views that a note's value is chosen by, once its pitch and onset are known.

A note's span runs to the next onset. Spans and places are in ticks, twelve to a beat.
"""

import numpy as np

from sideman.models.hypernetwork.views import (
    Integers,
    Values,
    Views,
    count_level,
    levels,
    octaves,
    odds_level,
    signed,
)
from sideman.models.jit import kernel, subroutine
from sideman.models.melody.features import form
from sideman.models.melody.features.echo import ear, resemblance, run_length
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.relations import KIND_COUNT, KINDS
from sideman.models.melody.notation.staff import SPAN_TICKS, TICKS_PER_BEAT, Staff, centred, clamp

VIEWS = Views()
_RECENT_NOTES = 4
_SPANS = [*SPAN_TICKS, "?"]

PLACE = VIEWS.context("place", range(TICKS_PER_BEAT))
SPAN_1 = min(VIEWS.context(f"span-{back + 1}", _SPANS) for back in range(_RECENT_NOTES))
DEGREE = VIEWS.context("degree", row.DEGREES)
STEP = VIEWS.context("step", signed(5))
STEP_1 = VIEWS.context("step-1", signed(5))
CHORD = VIEWS.context("chord", row.CHORD_ROLES)
DENSITY = VIEWS.context("density", levels(9))  # notes in the last four beats
TRIPLETS = VIEWS.context("triplets", levels(4))  # how many recent notes fell on a third of a beat
SINCE_LONG = VIEWS.context("since-long", range(17))  # beats into the phrase
FAMILIAR = VIEWS.context("familiar", levels(8))
SPAN = VIEWS.option("span", _SPANS)
LANDING = VIEWS.option("landing", range(TICKS_PER_BEAT))  # the next note's place
USED = VIEWS.option("used", levels(8))
ECHO = VIEWS.option("echo", levels(12))  # it followed this rhythm, from this place
MOTIF = VIEWS.option("motif", levels(12))  # it was this note's span when the tune went this way
RUN = VIEWS.option("run", levels(8))
# Bit 0: a note began three beats before the landing. Bits 1, 2 and 3: four, six and eight.
GROOVE = VIEWS.option("groove", [f"{bits:04b}" for bits in range(16)])

# The bar, the phrase and the chords.
TIME = VIEWS.context("time", form.TIMES)
BEAT = VIEWS.context("beat", [1, 2, 3, "4+", "?"])
PROGRESS = VIEWS.context("progress", form.PROGRESS)
TURN = VIEWS.context("turn", form.TURNS)
RELATION = VIEWS.context("relation", KINDS)
TO_CLOSE = VIEWS.context("to-close", form.TO_CLOSE)
FROM_GOAL = VIEWS.context("from-goal", [0, 1, 2, "3+", "?"])  # in steps, either way
LANDS = VIEWS.option("lands", row.WEIGHTS)
CROSSES = VIEWS.option("crosses", [*row.WEIGHTS[:3], "nothing", "?"])  # the strongest beat passed
LEAVES = VIEWS.option("leaves", [*form.TO_CLOSE, "past"])  # to the close, from the next note
CHANGE = VIEWS.option("change", ["?", "before", "just before", "on", "after"])  # the next chord

# The same place in earlier bars: each has a row for each of form.LAGS.
KEEPS = form.lagged(VIEWS.context, "keeps", form.LIKENESS)  # the spans that led there
SHARES = form.lagged(VIEWS.context, "shares", ["?", "no onset", "onset", "step", "pitch"])
# Whether a note began where this span lands, and whether any began on the way.
ONSETS = form.lagged(VIEWS.option, "onsets", ["same", "adds", "skips", "differs", "?"])

_PAST_THE_CLOSE = len(form.TO_CLOSE)
_GROOVE_BEATS = (3, 4, 6, 8)
_GROOVE_TICKS = 8 * TICKS_PER_BEAT
_BY_RHYTHM = ear(pitch=(0.0, 0.0), step=(0.2, 0.7), length=(3.0, 0.75), opening=1.0)
_BY_MOTIF = ear(pitch=(1.5, 0.7), step=(1.5, 0.7), length=(1.0, 0.7), opening=1.0)


@subroutine
def see_rhythm(staff: Staff, note: int, spans: Integers, context: Values, options: Values) -> None:
    """Fill in every view for the note at column `note`, from its pitch and the columns before."""
    count, tick = row.remembered(staff, note), int(staff[row.TICK, note])
    pitch, step, place = staff[row.PITCH, note], staff[row.STEP, note], tick % TICKS_PER_BEAT
    by_rhythm, by_motif = resemblance(staff, note, _BY_RHYTHM), resemblance(staff, note, _BY_MOTIF)
    votes = np.zeros((5, 128), np.float32)
    used, echo, motif, run, began = votes[0], votes[1], votes[2], votes[3], votes[4]
    began[0] = 1
    uses, echoes, motifs, weight = 1.0, 10.0, 20.0, 1.0
    dense, triplets, since_long = 0, 0, 16
    for ago in range(1, count + 1):
        then, index = note - ago, count - ago
        span, ticks_ago = int(staff[row.SPAN, then]), tick - int(staff[row.TICK, then])
        used[span] += weight
        uses += weight
        weight *= 0.95
        if 0 <= ticks_ago <= _GROOVE_TICKS:
            began[ticks_ago] = 1
            dense += ticks_ago <= 4 * TICKS_PER_BEAT
            triplets += (tick - ticks_ago) % 3 != 0
        if SPAN_TICKS[span] > 1.5 * TICKS_PER_BEAT and since_long == 16:
            since_long = clamp((ticks_ago - SPAN_TICKS[span]) // TICKS_PER_BEAT, 0, 16)
        if ticks_ago % TICKS_PER_BEAT:
            continue
        beats_ago = ticks_ago // TICKS_PER_BEAT
        bars = (1 + (beats_ago % 2 == 0) + 2 * (beats_ago % 4 == 0)) / (1 + 0.02 * ago)
        vote = by_rhythm[index] * bars
        echo[span] += vote
        echoes += vote
        vote = by_motif[index] * bars * (1 + 2 * (staff[row.PITCH, then] == pitch))
        vote *= 1 + 2 * (staff[row.STEP, then] == step)
        motif[span] += vote
        motifs += vote
        run[span] = max(run[span], run_length(staff, row.SPAN, then, note, min(index, 11)))

    context[PLACE] = place
    for back in range(_RECENT_NOTES):
        known = back < count
        context[SPAN_1 + back] = staff[row.SPAN, note - 1 - back] if known else len(SPAN_TICKS)
    context[DEGREE] = row.degree(int(pitch), int(staff[row.KEY, note]))
    context[STEP] = centred(int(step), 5)
    context[STEP_1] = centred(int(staff[row.STEP, note - 1]) if count else 0, 5)
    context[CHORD] = row.chord_role(int(pitch), int(staff[row.CHORD, note]))
    context[DENSITY], context[TRIPLETS] = min(dense // 2, 8), min((triplets + 2) // 3, 3)
    context[SINCE_LONG], context[FAMILIAR] = since_long, clamp(octaves(motifs) // 2 - 2, 0, 7)
    for candidate in range(len(spans)):
        span = spans[candidate]
        groove = 0
        for bit, beats in enumerate(_GROOVE_BEATS):
            before = beats * TICKS_PER_BEAT - SPAN_TICKS[span]
            groove += (before >= 0 and began[before] > 0) << bit
        options[SPAN, candidate], options[GROOVE, candidate] = span, groove
        options[LANDING, candidate] = (place + SPAN_TICKS[span]) % TICKS_PER_BEAT
        options[USED, candidate] = odds_level(2 * used[span], uses - used[span], 7)
        options[ECHO, candidate] = odds_level(echo[span], max(echoes - echo[span], 1.0), 11)
        options[MOTIF, candidate] = odds_level(motif[span], max(motifs - motif[span], 1.0), 11)
        options[RUN, candidate] = count_level(int(run[span]))
    _see_bar(staff, note, spans, context, options)
    _see_earlier_bars(staff, note, spans, context, options)


@subroutine
def _see_bar(staff: Staff, note: int, spans: Integers, context: Values, options: Values) -> None:
    metre, tick = int(staff[row.METRE, note]), int(staff[row.INTO_PHRASE, note])
    goal, to_close = int(staff[row.GOAL, note]), int(staff[row.TO_CLOSE, note])
    to_change = int(staff[row.TO_CHANGE, note])
    context[TIME], context[PROGRESS] = form.time(metre), form.progress(staff, note)
    context[BEAT] = min(tick % row.bar_ticks(metre) // TICKS_PER_BEAT, 3) if metre else 4
    context[TURN], context[TO_CLOSE] = staff[row.ANSWERS, note], form.to_close(goal, to_close)
    context[RELATION] = staff[row.RELATION, note] % KIND_COUNT
    from_goal = abs(row.scale_steps(int(staff[row.PITCH, note]) - goal))
    context[FROM_GOAL] = min(from_goal, 3) if goal else 4
    for candidate in range(len(spans)):
        ticks = SPAN_TICKS[spans[candidate]]
        crossed = 3
        for beat in range(tick // TICKS_PER_BEAT + 1, (tick + ticks - 1) // TICKS_PER_BEAT + 1):
            crossed = min(crossed, row.weight(beat * TICKS_PER_BEAT, metre))
        options[LANDS, candidate] = row.weight(tick + ticks, metre)
        options[CROSSES, candidate] = crossed if metre else 4
        is_past = goal > 0 and ticks > to_close
        left = _PAST_THE_CLOSE if is_past else form.to_close(goal, to_close - ticks)
        options[LEAVES, candidate] = left
        late = ticks - to_change
        change = 1 + (late >= -TICKS_PER_BEAT // 2) + (late >= 0) + (late > 0)
        options[CHANGE, candidate] = change if staff[row.NEXT_CHORD, note] else 0


@subroutine
def _see_earlier_bars(
    staff: Staff, note: int, spans: Integers, context: Values, options: Values
) -> None:
    for lag in range(form.LAG_COUNT):
        then, meeting, _, _, keeps = form.look_back(staff, note, lag)
        shares = meeting
        if meeting == form.ON_A_NOTE and staff[row.PITCH, then] == staff[row.PITCH, note]:
            shares += 2
        elif meeting == form.ON_A_NOTE and staff[row.STEP, then] == staff[row.STEP, note]:
            shares += 1
        context[KEEPS + lag], context[SHARES + lag] = keeps, shares
        there = staff[row.TICK, note] - form.lag_length(staff, note, lag)
        following = later = then + (meeting == form.ON_A_NOTE)
        for candidate in range(len(spans)):
            landing = there + SPAN_TICKS[spans[candidate]]
            while later < note and staff[row.TICK, later] < landing:
                later += 1
            onsets = (staff[row.TICK, later] != landing) + 2 * (later > following)
            options[ONSETS + lag, candidate] = onsets if meeting else 4


@kernel
def see_rhythms(
    staff: Staff, notes: Integers, spans: Integers, contexts: Values, options: Values
) -> None:
    for index in range(len(notes)):
        see_rhythm(staff, notes[index], spans, contexts[index], options[index])
