"""Working out the pitch views for each candidate for the next note."""

import math

import numpy as np
from numpy.typing import NDArray

from sideman.models.hypernetwork.views import (
    Floats,
    Integers,
    Values,
    count_level,
    octaves,
    odds_level,
)
from sideman.models.jit import inlined, kernel, subroutine
from sideman.models.melody.features import pitch_views as view
from sideman.models.melody.features.bar_features import see_chords, see_earlier_bars, see_phrase
from sideman.models.melody.features.echo import see_echoes
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.staff import Staff, centred, clamp, scale_steps

_FADE = 0.96  # of a habit, with each note
_RANGE_NOTES = 64
_LONG = 0.8  # in log2 over the usual length: such a note ends a phrase
_MAJOR_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])
_LOWEST_OPENING, _OPENINGS = view.OPENING_PITCHES.start, len(view.OPENING_PITCHES)


@subroutine
def see_pitch(staff: Staff, note: int, pitches: Integers, context: Values, options: Values) -> None:
    """Fill in every view for the note at column `note`, from the columns before it."""
    usual_length = _see_habits(staff, note, pitches, context, options)
    _see_recent_notes(staff, note, usual_length, context)
    _see_moves(staff, note, pitches, options)
    see_echoes(staff, note, usual_length, pitches, context, options)
    see_phrase(staff, note, pitches, context, options)
    see_earlier_bars(staff, note, pitches, context, options)
    see_chords(staff, note, pitches, context, options)


@kernel
def see_pitches(
    staff: Staff, notes: Integers, pitches: Integers, contexts: Values, options: Values
) -> None:
    for index in range(len(notes)):
        see_pitch(staff, notes[index], pitches, contexts[index], options[index])


@subroutine
def _length_level(log_ratio: float) -> int:
    return centred(round(1.7 * log_ratio), 3)


@subroutine
def _see_recent_notes(staff: Staff, note: int, usual_length: float, context: Values) -> None:
    count, key = row.remembered(staff, note), int(staff[row.KEY, note])
    context[view.MODE] = 2 if key < 0 else key // 12
    context[view.HEARD] = min(octaves(count + 0.5) + 1, 7)
    context[view.DEGREE_1], context[view.INTERVAL_1], context[view.LENGTHENING] = 24, 27, 7
    for back in range(view.RECENT_NOTES):
        context[view.SOLFA_1 + back], context[view.LENGTH_1 + back] = 12, 7
        context[view.STEP_1 + back], context[view.CONTOUR_1 + back] = 11, 5
    since_long = dense = 0
    for back in range(min(count, 12)):
        then = note - 1 - back
        pitch, step = int(staff[row.PITCH, then]), int(staff[row.STEP, then])
        length = staff[row.LOG_SPAN if back else row.LOG_HELD, then]
        since_long += since_long == back and length < usual_length + _LONG
        dense += row.released_s(staff, note - 1) - staff[row.ONSET_S, then] < 2.05
        if back == 0:
            context[view.DEGREE_1] = row.degree(pitch, key)
        if back == 1:
            context[view.INTERVAL_1] = centred(int(staff[row.PITCH, note - 1]) - pitch, 13)
            context[view.LENGTHENING] = _length_level(staff[row.LOG_HELD, note - 1] - length)
        if back < view.RECENT_NOTES:
            context[view.SOLFA_1 + back] = row.solfa(pitch, key)
            context[view.LENGTH_1 + back] = _length_level(length - usual_length)
            if back + 1 < count:
                context[view.STEP_1 + back] = centred(step, 5)
                context[view.CONTOUR_1 + back] = centred(step, 2)
    context[view.SINCE_LONG], context[view.DENSITY] = count_level(since_long), dense // 3


@subroutine
def _see_moves(staff: Staff, note: int, pitches: Integers, options: Values) -> None:
    count, key = row.remembered(staff, note), int(staff[row.KEY, note])
    last, second_last = row.pitch_before(staff, note, 1), row.pitch_before(staff, note, 2)
    first, chord = row.pitch_before(staff, note, count), int(staff[row.CHORD, note])
    for candidate in range(len(pitches)):
        pitch = pitches[candidate]
        steps = scale_steps(pitch - last)
        options[view.DEGREE, candidate] = row.degree(pitch, key)
        options[view.SYLLABLE, candidate] = row.solfa(pitch, key)
        options[view.INTERVAL, candidate] = centred(pitch - last, 13) if count else 27
        options[view.STEP, candidate] = centred(steps, 5) if count else 11
        options[view.CONTOUR, candidate] = centred(steps, 2) if count else 5
        options[view.FROM_2, candidate] = centred(pitch - second_last, 13) if count > 1 else 27
        options[view.FROM_FIRST, candidate] = centred(pitch - first, 13) if count else 27
        options[view.CHORD, candidate] = row.chord_role(pitch, chord)
        opening = clamp(pitch - _LOWEST_OPENING, 0, _OPENINGS - 1)
        options[view.OPENING, candidate] = opening if count < view.OPENING_NOTES else _OPENINGS


@inlined
def past_the_opening(options: Values) -> None:
    """An answer never opens a piece, however short its cue, and so is the same in every key."""
    for candidate in range(options.shape[1]):
        options[view.OPENING, candidate] = _OPENINGS


@subroutine
def _see_habits(
    staff: Staff, note: int, pitches: Integers, context: Values, options: Values
) -> float:
    """Also returns the usual length of a note, in log2 seconds."""
    count, last = row.remembered(staff, note), row.pitch_before(staff, note, 1)
    counts = np.zeros((6, 128), np.float32)
    used, held_s, steps_used = counts[0], counts[1], counts[2]
    notes_ago, followed, preceded = counts[3], counts[4], counts[5]
    lowest = highest = last
    pitch_sum = length_sum = all_held_s = 0.0
    weight, total = 1.0, 1e-9
    for ago in range(1, count + 1):
        then = note - ago
        pitch = int(staff[row.PITCH, then])
        sounded_s = weight * min(staff[row.HELD_S, then], 1.5)
        used[pitch] += weight
        held_s[pitch % 12] += sounded_s
        steps_used[centred(int(staff[row.STEP, then]), 8)] += weight
        pitch_sum += weight * pitch
        length_sum += weight * staff[row.LOG_HELD, then]
        all_held_s += sounded_s
        total += weight
        weight *= _FADE
        notes_ago[pitch] = notes_ago[pitch] or ago
        if ago <= _RANGE_NOTES:
            lowest, highest = min(lowest, pitch), max(highest, pitch)
        if ago < count:
            before = int(staff[row.PITCH, then - 1])
            followed[pitch] += before == last
            preceded[before] += pitch == last

    mean, centre, diatonic = pitch_sum / total, 0, _diatonic_shares(held_s)
    for tone in range(12):
        centre = tone if held_s[tone] > held_s[centre] else centre
    context[view.HEIGHT_1] = centred(round((last - mean) / 2.2), 3)
    context[view.COMPASS] = min((highest - lowest) // 3, 5)
    for candidate in range(len(pitches)):
        pitch = pitches[candidate]
        tone, ago = pitch % 12, int(notes_ago[pitch])
        own_s, stepped = held_s[tone], steps_used[centred(scale_steps(pitch - last), 8)]
        beyond = max((pitch - highest + 3) // 2, 0) * (pitch >= highest)
        beyond -= max((lowest - pitch + 3) // 2, 0) * (pitch <= lowest)
        options[view.HEIGHT, candidate] = centred(round((pitch - mean) / 1.7) if count else 0, 8)
        options[view.BEYOND, candidate] = centred(beyond if highest > lowest else 0, 5)
        options[view.FROM_CENTRE, candidate] = (pitch - centre) % 12 if count else 0
        options[view.USED, candidate] = odds_level(4 * used[pitch], total + 1 - used[pitch], 7)
        options[view.CLASS_USED, candidate] = odds_level(4 * own_s, all_held_s + 0.3 - own_s, 7)
        options[view.STEP_USED, candidate] = odds_level(3 * stepped, total + 1 - stepped, 7)
        upper, lower = held_s[(tone + 1) % 12] > own_s, held_s[(tone + 11) % 12] > own_s
        options[view.NEIGHBOURS, candidate] = upper + 2 * lower
        options[view.DIATONIC, candidate] = round(4 * diatonic[tone])
        options[view.LATELY, candidate] = ago if ago < 5 else min(octaves(ago - 1) + 3, 8)
        options[view.FOLLOWED, candidate] = min(followed[pitch], 3) + (followed[pitch] > 4)
        options[view.PRECEDED, candidate] = min(preceded[pitch], 2)
    return length_sum / total


@subroutine
def _diatonic_shares(held_s: Floats) -> NDArray[np.float64]:
    """How likely each pitch class is to be in the scale, weighing the twelve by how they fit."""
    shares, total = np.zeros(12), 0.0
    for tonic in range(12):
        fit_s = 0.0
        for step in _MAJOR_SCALE:
            fit_s += held_s[(tonic + step) % 12]
        weight = math.exp(4 * fit_s)
        total += weight
        for step in _MAJOR_SCALE:
            shares[(tonic + step) % 12] += weight
    for tone in range(12):
        shares[tone] /= total
    return shares
