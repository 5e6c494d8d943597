"""Echoes: each earlier moment of a melody votes for what followed it, by how like this one it is.

There are three ears for likeness. One listens for the same pitches, one for the same steps from
any pitch, and one for the same rhythm. Their constants were fitted to held-out training tunes.
"""

import numpy as np

from sideman.models.hypernetwork.views import (
    Floats,
    Integers,
    Values,
    count_level,
    octaves,
    odds_level,
)
from sideman.models.jit import inlined, subroutine
from sideman.models.melody.features import pitch_views as view
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.staff import Staff, centred, clamp, scale_steps

_DEPTH = 8  # notes compared


def ear(
    *,
    pitch: tuple[float, float],
    step: tuple[float, float],
    length: tuple[float, float],
    opening: float,
) -> Floats:
    """Gains for `resemblance`, from each one's value on the last note and its decay per note."""
    gains, decays = np.array([pitch, step, length, (opening, 0.7)]).T
    return np.array(gains * decays ** np.arange(_DEPTH)[:, None], np.float32)


_BY_PITCH = ear(pitch=(3.0, 0.6), step=(0.25, 0.6), length=(0.75, 0.57), opening=2.0)
_BY_STEP = ear(pitch=(0.0, 0.0), step=(5.0, 0.47), length=(6.0, 0.57), opening=4.0)
_BY_RHYTHM = ear(pitch=(0.35, 0.85), step=(0.7, 0.85), length=(1.5, 0.54), opening=2.0)

_SAME_LENGTH = np.float32(0.25)  # in log2: a dotted note differs from a plain one by 0.58
_ZERO, _ONE = np.float32(0), np.float32(1)
_LONGEST_RUN = 11


def _bar_likeness(units: int) -> int:
    """How likely a distance, in the commonest note value, is to be a whole number of bars."""
    duple = sum(units % bar == 0 for bar in (2, 4, 8, 16))
    triple = sum(units % bar == 0 for bar in (6, 6, 12, 24))
    return max(duple, triple) ** 2


_BAR_LIKENESS = np.array([_bar_likeness(units) for units in range(48)], np.float32)


@subroutine
def resemblance(staff: Staff, note: int, gains: Floats) -> Floats:
    """How like the lead-up to `note` is the lead-up to each remembered note, oldest first.

    Every agreement in pitch, step or length, `back` notes earlier, multiplies the likeness by
    1 + gains[back - 1]. One changed note therefore weakens an echo but does not break it.
    """
    count = row.remembered(staff, note)
    likeness = np.ones(count, np.float32)
    for back in range(1, min(_DEPTH, count) + 1):
        lengths = row.LOG_HELD if back == 1 else row.LOG_SPAN
        now = note - back
        pitch, step, length = staff[row.PITCH, now], staff[row.STEP, now], staff[lengths, now]
        by_pitch, by_step, by_length = gains[back - 1, 0], gains[back - 1, 1], gains[back - 1, 2]
        first, after = np.uint64(note - count), np.uint64(back)  # unsigned, so that it vectorises
        for then in range(np.uint64(count - back)):
            same_length = abs(staff[lengths, first + then] - length) < _SAME_LENGTH
            likeness[after + then] *= (
                (_ONE + (by_pitch if staff[row.PITCH, first + then] == pitch else _ZERO))
                * (_ONE + (by_step if staff[row.STEP, first + then] == step else _ZERO))
                * (_ONE + (by_length if same_length else _ZERO))
            )
        # Nothing comes before a melody's first notes to disagree with, and openings return.
        for then in range(back):
            likeness[then] *= _ONE + gains[back - 1, 3]
    return likeness


@inlined
def run_length(staff: Staff, of: int, then: int, note: int, limit: int) -> int:
    """For how many notes row `of` is the same before `then` as before `note`."""
    length = 0
    while length < limit and staff[of, then - length - 1] == staff[of, note - length - 1]:
        length += 1
    return length


@subroutine
def _commonest_length_s(staff: Staff, note: int) -> float:
    counts, most, length_s = np.zeros(64, np.float32), 0.0, 0.0
    for then in range(note - min(row.remembered(staff, note), 32), note):
        kind = clamp(round(4 * staff[row.LOG_HELD, then]) + 32, 0, 63)
        counts[kind] += 1
        if counts[kind] > most:
            most, length_s = counts[kind], staff[row.HELD_S, then]
    return max(length_s, row.SHORTEST_S)


@subroutine
def see_echoes(
    staff: Staff,
    note: int,
    usual_length: float,
    pitches: Integers,
    context: Values,
    options: Values,
) -> None:
    count, last = row.remembered(staff, note), row.pitch_before(staff, note, 1)
    by_pitch = resemblance(staff, note, _BY_PITCH)
    by_step = resemblance(staff, note, _BY_STEP)
    by_rhythm = resemblance(staff, note, _BY_RHYTHM)
    votes = np.zeros((6, 128), np.float32)
    echo, sequence, parallel, parallel_step = votes[0], votes[1], votes[2], votes[3]
    pitch_run, step_run = votes[4], votes[5]
    echoes, sequences, parallels = 10.0, 10.0, 20.0  # these first votes are for something new
    closest, closest_pitch, bars, accents = 0.0, last, 0.0, 0.0
    unit_s = _commonest_length_s(staff, note)
    for index in range(count):
        ago = count - index
        then = note - ago
        pitch, step = int(staff[row.PITCH, then]), centred(int(staff[row.STEP, then]), 8)
        units = max(row.released_s(staff, note - 1) - staff[row.ONSET_S, then], 0.0) / unit_s
        whole = int(units + 0.5)
        barred = _BAR_LIKENESS[whole % 48] * (abs(units - whole) < 0.2)
        bars += barred / (whole + 8)
        accents += barred / (whole + 8) * (staff[row.LOG_HELD, then] - usual_length)

        vote = by_pitch[index] * (1 + 0.2 * barred) / (1 + 0.02 * ago)
        echo[pitch] += vote
        echoes += vote
        vote = by_step[index] * (1 + 0.4 * barred) / (1 + 0.1 * ago) * (index > 0)
        sequence[step] += vote
        sequences += vote
        vote = by_rhythm[index] * (1 + 0.15 * barred) / (1 + 0.025 * ago)
        parallel[pitch] += vote
        parallel_step[step] += vote
        parallels += vote
        if vote > closest:
            closest, closest_pitch = vote, pitch
        limit = min(index, _LONGEST_RUN)
        pitch_run[pitch] = max(pitch_run[pitch], run_length(staff, row.PITCH, then, note, limit))
        step_run[step] = max(step_run[step], run_length(staff, row.STEP, then, note, limit))

    context[view.FAMILIAR] = clamp(octaves(echoes - 9) // 2 - 1, 0, 7)
    context[view.SEQUENTIAL] = clamp(octaves(sequences - 9) // 2 - 1, 0, 7)
    context[view.METRE] = centred(round(5 * accents / bars), 2) if bars else 5
    for candidate in range(len(pitches)):
        pitch = pitches[candidate]
        step = centred(scale_steps(pitch - last), 8)
        for level, part, total in (
            (view.ECHO, echo[pitch], echoes),
            (view.SEQUENCE, sequence[step], sequences),
            (view.PARALLEL, parallel[pitch], parallels),
            (view.PARALLEL_STEP, parallel_step[step], parallels),
        ):
            options[level, candidate] = odds_level(part, max(total - part, 1.0), 11)
        shares = echo[pitch] / echoes + sequence[step] / sequences + parallel[pitch] / parallels
        options[view.AGREEMENT, candidate] = min(int(2.6 * shares + 0.6), 5)
        from_echo = centred(scale_steps(pitch - closest_pitch), 5)
        options[view.FROM_ECHO, candidate] = from_echo if count else 11
        options[view.PITCH_RUN, candidate] = count_level(int(pitch_run[pitch]))
        options[view.STEP_RUN, candidate] = count_level(int(step_run[step]))
