"""What the hands network hears of each note: its strike, and the notes that came before.

The notes of a strike are described from the top down, knowing nothing of what happens more than
TOGETHER_S after its first. Pedals play no part, since a pedal does not move a note between hands.
"""

import math

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import kernel
from sideman.models.music.performance import Notes
from sideman.models.rnn.kernels.lanes import Floats

TOGETHER_S = 0.04  # the spread of a chord that is meant to be struck at once
NOTES_RECALLED = 48

_LONGEST_RECALL_S = 12.0
_REGISTERS = (40, 48, 56, 62, 68, 74, 82, 90)
_LOUDNESS_STEP = 16
# Earlier notes that a note may follow on from, and how many numbers describe each.
_LAST_TOP, _STEP_AWAY, _SAME_PITCH, _HIGHEST_HELD, _LEADING, _ALIKE = range(_RELATIVES := 6)
_RELATION_SIZE = 11
_OWN_SIZE = len(_REGISTERS) + 16
_SURROUNDINGS_SIZE = 18
FEATURE_COUNT = _OWN_SIZE + _SURROUNDINGS_SIZE + _RELATIVES * _RELATION_SIZE

DESCRIBED = np.dtype(
    [
        ("note", "i8"),  # its index
        ("strike", "i8"),  # the index of its strike's first note
        ("is_over", "?"),  # released already, as a grace note is
        ("values", "f4", FEATURE_COUNT),
    ],
    align=True,
)


def describe(notes: Notes, first: int = 0, most: int | None = None) -> NDArray[np.void]:
    """Whole strikes, from the one that starts at `first` until at least `most` notes are done."""
    stop = len(notes) if most is None else min(first + most, len(notes))
    after = np.searchsorted(notes["onset_s"], notes["onset_s"][stop - 1] + TOGETHER_S)
    described = np.zeros(after - first, DESCRIBED)
    return described[: _describe(notes, first, stop, described)]


@kernel
def _describe(notes: Notes, first: int, stop: int, described: NDArray[np.void]) -> int:
    count, relatives = 0, np.empty(_RELATIVES, np.int64)
    while first < stop:
        now_s, after, start = notes[first]["onset_s"] + TOGETHER_S, first, count
        while after < len(notes) and notes[after]["onset_s"] < now_s:
            place = count  # an insertion sort, from the top down
            while (
                place > start
                and notes[described[place - 1]["note"]]["pitch"] < notes[after]["pitch"]
            ):
                described[place]["note"] = described[place - 1]["note"]
                place -= 1
            described[place]["note"] = after
            count, after = count + 1, after + 1
        for row in described[start:count]:
            index, values = row["note"], row["values"]
            row["strike"], row["is_over"] = first, notes[index]["release_s"] < now_s
            _within_strike(notes[first:after], index - first, now_s, values)
            _among_earlier(notes, first, index, relatives, values[_OWN_SIZE:])
            for kind in range(_RELATIVES):
                if relatives[kind] >= 0:
                    at = _OWN_SIZE + _SURROUNDINGS_SIZE + kind * _RELATION_SIZE
                    _relation(notes, relatives[kind], index, now_s, values[at:])
        first = after
    return count


@kernel
def _within_strike(strike: Notes, index: int, now_s: float, values: Floats) -> None:
    pitch, velocity = strike[index]["pitch"], strike[index]["velocity"]
    above = below = loudest = total = 0
    step_up = step_down = 24
    lowest, is_doubled_above, is_doubled_below = pitch, False, False
    for other in range(len(strike)):
        rise = strike[other]["pitch"] - pitch
        total += strike[other]["velocity"]
        if other != index:
            loudest = max(loudest, strike[other]["velocity"])
        if rise > 0:
            above, step_up = above + 1, min(step_up, rise)
            is_doubled_above |= rise % 12 == 0
        elif rise < 0:
            below, step_down = below + 1, min(step_down, -rise)
            lowest, is_doubled_below = min(lowest, pitch + rise), is_doubled_below or rise == -12
    own = (
        (pitch - 64) / 16,
        (velocity - 80) / 40,
        1.0 * (above == 0),
        1.0 * (above == 1),
        1.0 * (below == 0),
        min(below, 6) / 3,
        math.log(len(strike)),
        step_up / 12 * (above > 0),
        step_down / 12 * (below > 0),
        1.0 * (step_down <= 2),
        1.0 * is_doubled_above,
        1.0 * is_doubled_below,
        (pitch - lowest) / 24,
        (velocity - loudest) / _LOUDNESS_STEP * (len(strike) > 1),
        (velocity - total / len(strike)) / _LOUDNESS_STEP,
        1.0 * (strike[index]["release_s"] < now_s),
    )
    for place in range(len(own)):
        values[place] = own[place]
    for place in range(len(_REGISTERS)):
        values[len(own) + place] = max(1 - abs(pitch - _REGISTERS[place]) / 8, 0)


@kernel
def _among_earlier(
    notes: Notes, first: int, index: int, relatives: NDArray[np.int64], values: Floats
) -> None:
    """Describe the texture of late, and find the note's relatives in it; -1 where it has none."""
    onset_s, pitch = notes[first]["onset_s"], notes[index]["pitch"]
    relatives[:] = -1
    mass = higher = louder = height = loudness = same_tone = overlapping = 0.0
    held_above = held_below = 0
    lead, loudest = -math.inf, 0
    voice = voice_length = voice_unevenness = voice_held = near = likest = 0.0
    for earlier in range(first - 1, max(first - NOTES_RECALLED, 0) - 1, -1):
        note = notes[earlier]
        age_s, rise = onset_s - note["onset_s"], note["pitch"] - pitch
        if age_s > _LONGEST_RECALL_S:
            break
        weight = 1 / (1 + age_s * age_s)
        mass += weight
        higher += weight * (rise > 0)
        louder += weight * (note["velocity"] > notes[index]["velocity"])
        height += weight * rise
        loudness += weight * (note["velocity"] - notes[index]["velocity"])
        same_tone += weight * (rise % 12 == 0 and rise != 0)
        loudest = max(loudest, note["velocity"])
        # The notes of one voice are near each other, and are played with much the same touch.
        softer = (notes[index]["velocity"] - note["velocity"]) / 6
        nearness = 1 / (1 + age_s / 2) / (1 + (rise / 6) ** 4)
        likeness = nearness / (1 + softer * softer)
        near, voice = near + nearness, voice + likeness
        voice_unevenness += nearness * min(abs(softer), 4)
        voice_length += likeness * min(note["release_s"] - note["onset_s"], age_s, 1.5)
        voice_held += likeness * (note["release_s"] >= onset_s + TOGETHER_S)
        if likeness > likest:
            likest, relatives[_ALIKE] = likeness, earlier
        if earlier < first - 1:
            shared_to_s = min(note["release_s"], onset_s + TOGETHER_S)
            overlapping += weight * (shared_to_s > notes[earlier + 1]["onset_s"] + 0.08)
        if notes[first - 1]["onset_s"] - note["onset_s"] < TOGETHER_S:
            _keep_higher(notes, relatives, _LAST_TOP, earlier)
        if note["release_s"] >= onset_s + TOGETHER_S:
            held_above, held_below = held_above + (rise > 0), held_below + (rise < 0)
            _keep_higher(notes, relatives, _HIGHEST_HELD, earlier)
        kind = _STEP_AWAY if rise else _SAME_PITCH
        if abs(rise) <= 2 and relatives[kind] < 0:
            relatives[kind] = earlier
        # The high, loud and recent note is the likeliest to have been the tune.
        prominence = note["pitch"] + note["velocity"] / 2 - 7 * age_s
        if prominence > lead:
            lead, relatives[_LEADING] = prominence, earlier
    if mass == 0:
        values[0] = 1.0
        return
    texture = (
        math.log(mass) / 2,
        math.log(voice + 0.1),
        math.log(near + 0.1),
        2 * likest,
        voice_unevenness / (near + 0.01),
        3 * voice_length / (voice + 0.01),
        2 * voice_held,
        higher / mass,
        louder / mass,
        height / mass / 12,
        loudness / mass / _LOUDNESS_STEP,
        (loudest - notes[index]["velocity"]) / _LOUDNESS_STEP,
        min(same_tone, 2.0),
        2 * overlapping / mass,
        float(min(held_above, 2)),
        min(held_below, 4) / 2,
        1.0 * (onset_s - notes[first - 1]["onset_s"] < 0.07),
    )
    for place in range(len(texture)):
        values[1 + place] = texture[place]


@kernel
def _keep_higher(notes: Notes, relatives: NDArray[np.int64], kind: int, rival: int) -> None:
    if relatives[kind] < 0 or notes[rival]["pitch"] > notes[relatives[kind]]["pitch"]:
        relatives[kind] = rival


@kernel
def _relation(notes: Notes, earlier: int, index: int, now_s: float, values: Floats) -> None:
    other, note = notes[earlier], notes[index]
    rise, age_s = note["pitch"] - other["pitch"], note["onset_s"] - other["onset_s"]
    end_s = min(other["release_s"], now_s)
    values[0] = 1.0
    values[1] = max(min(rise / 12, 2.0), -2.0)
    values[2] = 1 <= abs(rise) <= 2
    values[3] = min(abs(rise), 8) / 4
    values[4] = (note["velocity"] - other["velocity"]) / _LOUDNESS_STEP
    values[5] = math.log(age_s / 0.4 + 0.1)
    values[6] = other["release_s"] >= now_s
    values[7] = min((end_s - other["onset_s"]) / (age_s + 0.01), 1.0)
    values[8] = math.log((end_s - other["onset_s"]) / 0.3 + 0.1)
    values[9] = 2 / (1 + abs(note["velocity"] - other["velocity"]) / 4)
    values[10] = 2 / (1 + abs(note["onset_s"] - end_s) / 0.05)  # how nearly the two are joined
