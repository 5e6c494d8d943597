"""An answer's own plan of chords: the cue's again, or else chords fitted to its line."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from sideman.models.melody.cue_reading import WrittenCue
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.staff import TICKS_PER_BEAT, Staff
from sideman.models.melody.turn import CuePhrase
from sideman.models.music.chords import Chord, PlannedChord
from sideman.models.music.scales import Scale, ScaleName
from sideman.models.music.timeline import Metre

# Each scale's chords, by the root's step above the tonic, with how much rarer than the tonic chord
# they are. The tonic chord is first, and then the one that leads to it at a cadence.
_CHORDS: dict[ScaleName, tuple[tuple[int, str, float], ...]] = {
    "major": ((0, "maj", 0), (7, "maj", 0.1), (5, "maj", 0.15), (2, "min", 0.3), (9, "min", 0.3),
              (4, "min", 0.5), (2, "maj", 0.7), (4, "maj", 0.8), (10, "maj", 0.7)),
    "minor": ((0, "min", 0), (7, "maj", 0.15), (5, "min", 0.2), (10, "maj", 0.15), (8, "maj", 0.25),
              (3, "maj", 0.25), (7, "min", 0.35), (5, "maj", 0.6)),
    "dorian": ((0, "min", 0), (10, "maj", 0.1), (5, "maj", 0.15), (3, "maj", 0.3), (7, "min", 0.3)),
    "mixolydian": ((0, "maj", 0), (10, "maj", 0.1), (5, "maj", 0.15), (7, "min", 0.3)),
    "blues": ((0, "7", 0), (7, "7", 0.3), (5, "7", 0.15)),
}  # fmt: skip
_CLASH = -1.0  # for a note a semitone from one of the chord's, against 1 for one of its own
_FOREIGN = -1.0  # for a chord with a note that is not at home, and that the line does not play
_CHANGE, _MID_BAR_CHANGE = -0.05, -0.4
_CADENCE = 0.5  # for the chord that leads to the tonic, just before the close


def chords_as_cued(
    cue: CuePhrase, heard: WrittenCue, beats: float, closes: bool
) -> list[PlannedChord]:
    """The chords under the cue, over again and brought to a close. None if they do not suit."""
    played = [(time_s, Chord(chord.root, chord.quality)) for time_s, chord in cue.chords if chord]
    if not played or (cue.is_locked and _strays(played, heard.home)):
        return []
    timeline, bar = cue.timeline, cue.timeline.metre.beats
    slot = _slot_beats(timeline.metre)
    last_s = cue.notes["onset_s"].item(-1)
    last_beat = heard.staff.item(row.TICK, -1) / TICKS_PER_BEAT + heard.bars * bar
    starts = [last_beat + (time_s - last_s) / timeline.period_s for time_s, _ in played]
    under = np.searchsorted(starts, np.arange(0, beats, slot) % (heard.bars * bar) + slot / 2)
    slots = [played[max(index - 1, 0)][1] for index in under.tolist()]
    if closes and cue.scale and len(slots) > bar // slot:
        tonic, dominant = _vocabulary(cue.scale)[:2]
        close = (len(slots) - 1) // (bar // slot) * (bar // slot)
        if slots[-1].root != tonic.root:
            tonic = next((chord for chord in slots if chord.root == tonic.root), tonic)
            slots[close - 1 :] = [dominant] + [tonic] * (len(slots) - close)
    return _changes(slots, slot)


def fit_chords(line: Staff, scale: Scale, home: int, metre: Metre, bars: int) -> list[PlannedChord]:
    """The likeliest chords for each bar or half bar of a line, by Viterbi's method."""
    slot, chords = _slot_beats(metre) * TICKS_PER_BEAT, _vocabulary(scale)
    bar = metre.beats * TICKS_PER_BEAT
    starts = np.arange(0, bars * bar, slot)[:, None]
    onsets, tones = line[row.TICK], line[row.PITCH].astype(np.int64) % 12
    ends = np.append(onsets[1:], bars * bar)
    sounding = np.clip(np.minimum(ends, starts + slot) - np.maximum(onsets, starts), 0, None)
    stress = sounding * (1 + (onsets % TICKS_PER_BEAT == 0) + (onsets == starts))
    shares = (stress / np.maximum(stress.sum(axis=1, keepdims=True), 1)) @ np.eye(12)[tones]
    fits, members, rarities = _fits(scale)
    is_foreign = (members & ~((home >> np.arange(12)) & 1).astype(bool)).T
    if home.bit_count() < 7 or scale.name == "blues":  # the chords have more notes than the tune
        is_foreign[list(range(12) if scale.name == "blues" else scale.pitch_classes)] = False
    merits = shares @ fits.T - rarities + _FOREIGN * ((shares == 0) @ is_foreign)
    close = int(min(max(onsets[-1], 0) // slot, len(merits) - 1))
    merits[close:, 0] += 2 * members[0, tones[-1]]
    merits[max(close - 1, 0), 1] += _CADENCE * members[0, tones[-1]]
    merits[0, 0] += _CADENCE / 2

    changes, best, steps = 1 - np.eye(len(chords)), merits[0], []
    for index in range(1, close + 1):
        is_free = index >= close - 1 or index * slot % bar == 0
        ways = best[:, None] + changes * (_CHANGE if is_free else _MID_BAR_CHANGE)
        steps.append(ways.argmax(axis=0))
        best = ways.max(axis=0) + merits[index]
    path = [int(best.argmax())]
    for came_from in reversed(steps):
        path.append(int(came_from[path[-1]]))
    return _changes([chords[index] for index in reversed(path)], slot // TICKS_PER_BEAT)


def _strays(played: list[tuple[float, Chord]], home: int) -> bool:
    return any(row.tone_bits(chord.pitch_classes) & ~home for _, chord in played)


def _slot_beats(metre: Metre) -> int:
    return metre.beats // math.gcd(metre.beats, 2)


def _changes(slots: list[Chord], slot_beats: int) -> list[PlannedChord]:
    return [
        PlannedChord(float(index * slot_beats), chord)
        for index, chord in enumerate(slots)
        if not index or chord != slots[index - 1]
    ]


@cache
def _vocabulary(scale: Scale) -> list[Chord]:
    return [
        Chord((scale.tonic + step) % 12, "min7" if scale.is_minor_blues and step != 7 else quality)
        for step, quality, _ in _CHORDS[scale.name]
    ]


@cache
def _fits(scale: Scale) -> tuple[NDArray[np.float64], NDArray[np.bool_], NDArray[np.float64]]:
    """[chord, pitch class]: how well it suits, and whether it belongs. Then each chord's rarity."""
    members = np.array([np.isin(range(12), chord.pitch_classes) for chord in _vocabulary(scale)])
    clashes = np.roll(members, 1, axis=1) | np.roll(members, -1, axis=1) & (scale.name != "blues")
    rarities = np.array([rarity for _, _, rarity in _CHORDS[scale.name]])
    return np.where(members, 1.0, _CLASH / 2 * clashes), members, rarities
