"""Chords: a root, a quality and a bass. Qualities have their names in Harte's syntax."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from sideman.models.music import spelling
from sideman.models.music.keys import Key
from sideman.models.music.scales import SCALE_STEPS, Scale

QUALITY_STEPS: dict[str, tuple[int, ...]] = {
    "maj": (0, 4, 7),
    "min": (0, 3, 7),
    "dim": (0, 3, 6),
    "aug": (0, 4, 8),
    "sus2": (0, 2, 7),
    "sus4": (0, 5, 7),
    "maj6": (0, 4, 7, 9),
    "min6": (0, 3, 7, 9),
    "7": (0, 4, 7, 10),
    "maj7": (0, 4, 7, 11),
    "min7": (0, 3, 7, 10),
    "hdim7": (0, 3, 6, 10),
    "dim7": (0, 3, 6, 9),
    "minmaj7": (0, 3, 7, 11),
}
# What follows the root's letter, and what follows the numeral.
_SUFFIXES = {
    "maj": ("", ""),
    "min": ("m", ""),
    "dim": ("dim", "°"),
    "aug": ("aug", "+"),
    "sus2": ("sus2", "sus2"),
    "sus4": ("sus4", "sus4"),
    "maj6": ("6", "add6"),  # after a numeral, a bare 6 would mean an inversion
    "min6": ("m6", "add6"),
    "7": ("7", "7"),
    "maj7": ("maj7", "maj7"),
    "min7": ("m7", "7"),
    "hdim7": ("m7b5", "ø7"),
    "dim7": ("dim7", "°7"),
    "minmaj7": ("m(maj7)", "maj7"),
}
_STEP_WEIGHTS = {2: 1.5, 3: 3, 4: 3, 5: 1.5, 6: 2, 8: 2}  # thirds and altered fifths tell most
_C_MAJOR = Key(0, "major")
# The scales that a chord may be heard in: their steps, the steps that its root may stand on, and
# a handicap in notes, so that a plain mode wins unless a minor scale stays nearer to the key.
_PARENT_SCALES = (
    (SCALE_STEPS["major"], SCALE_STEPS["major"], 0.0),
    ((0, 2, 3, 5, 7, 8, 11), (0, 2, 7, 11), 0.8),  # harmonic minor
    ((0, 2, 3, 5, 7, 9, 11), (0, 3, 5, 7, 9), 0.9),  # melodic minor
)


@dataclass(frozen=True, slots=True)
class Chord:
    root: int  # pitch class, with C as 0
    quality: str = "maj"  # one of QUALITY_STEPS
    bass_step: int = 0  # semitones from the root up to the bass

    @classmethod
    def of_pitches(cls, pitches: Collection[int]) -> "Chord | None":
        """The chord that best fits MIDI notes held together; None for a lone note or an octave."""
        if len({pitch % 12 for pitch in pitches}) < 2:
            return None
        bass = min(pitches)
        return _best_fit(frozenset((pitch - bass) % 12 for pitch in pitches)).transposed(bass)

    @property
    def bass(self) -> int:
        return (self.root + self.bass_step) % 12

    @property
    def pitch_classes(self) -> tuple[int, ...]:
        """From the root up."""
        return tuple((self.root + step) % 12 for step in QUALITY_STEPS[self.quality])

    def transposed(self, semitones: int) -> "Chord":
        return Chord((self.root + semitones) % 12, self.quality, self.bass_step)

    def harte(self, key: Key | None = None) -> str:
        """Such as `F#:min7/b3`."""
        bass = f"/{spelling.interval_name(self._bass_fifths)}" if self.bass_step else ""
        return f"{spelling.note_name(self._written_root(key))}:{self.quality}{bass}"

    def name(self, key: Key | None = None) -> str:
        """As musicians write it, such as `F#m7/A`."""
        root = self._written_root(key)
        bass = f"/{spelling.note_name(root + self._bass_fifths)}" if self.bass_step else ""
        return spelling.note_name(root) + _SUFFIXES[self.quality][0] + bass

    def numeral(self, key: Key) -> str:
        """Such as `ii7` or `bVII`: in small letters if its third is minor, whatever its bass."""
        degree = spelling.degree_name(self._root_fifths(key), key)
        if self._is_diminished and degree == "#VII":  # a minor key's leading note needs no sign
            degree = "VII"
        return (degree.lower() if self._is_minor else degree) + _SUFFIXES[self.quality][1]

    def scale(self, home: Key | Scale) -> tuple[int, ...]:
        """The pitch classes to play over it, from its root up: its own, and others near home."""
        return _scale_over(self, Scale.of(home) if isinstance(home, Key) else home)

    @property
    def _is_minor(self) -> bool:
        return 3 in QUALITY_STEPS[self.quality]

    @property
    def _is_diminished(self) -> bool:
        return 6 in QUALITY_STEPS[self.quality]

    @property
    def _bass_fifths(self) -> int:
        """The bass's interval above the root, from a flat fifth to a major seventh."""
        is_sharp_fifth = self.quality == "aug" and self.bass_step == 8
        return 8 if is_sharp_fifth else spelling.fifths_from(-6, self.bass_step)

    def _root_fifths(self, key: Key) -> int:
        """A diminished chord leads upward, so takes a sharp. Others are borrowed from flat keys."""
        tonic = spelling.tonic_fifths(key)
        if self._is_diminished:
            return spelling.fifths_from(key.sharps - 1, self.root)
        return spelling.fifths_from(tonic - (4 if self._is_minor else 6), self.root)

    def _written_root(self, key: Key | None) -> int:
        if key is None and not self._is_diminished:
            return spelling.tonic_fifths(Key(self.root, "minor" if self._is_minor else "major"))
        key = key or _C_MAJOR
        return spelling.plainest(self._root_fifths(key), key)


class ChordChange(NamedTuple):
    """A chord of a whole piece, which stands until the next."""

    time_s: float
    chord: Chord | None


class PlannedChord(NamedTuple):
    """The same for music that is planned, counted from a bar line."""

    beat: float
    chord: Chord | None


def nearest_quality(steps: set[int]) -> str:
    """For any semitones above a root. A root alone, or with its fifth, counts as major."""

    def distance(quality: str) -> float:
        return sum(_STEP_WEIGHTS.get(step, 1) for step in steps ^ set(QUALITY_STEPS[quality]))

    return "maj" if steps <= {0, 7} else min(QUALITY_STEPS, key=distance)


@cache
def _best_fit(held: frozenset[int]) -> Chord:
    """For pitch classes over a bass of C. Players often leave out the fifth."""

    def misfit(chord: Chord) -> float:
        missing = set(chord.pitch_classes) - held
        lacks_fifth = (chord.root + 7) % 12 in missing
        strays = len(held.difference(chord.pitch_classes))
        is_rare = chord.quality not in ("maj", "min", "7", "min7")
        return strays + len(missing) - 0.6 * lacks_fifth + 0.5 * (chord.root != 0) + 0.2 * is_rare

    chords = (Chord(root, quality, -root % 12) for quality in QUALITY_STEPS for root in held)
    return min(chords, key=misfit)


@cache
def _scale_over(chord: Chord, home: Scale) -> tuple[int, ...]:
    own, at_home = set(chord.pitch_classes), set(home.pitch_classes)
    choices = [
        (len(tones - at_home) + handicap, tones)
        for steps, root_steps, handicap in _PARENT_SCALES
        for root_step in root_steps
        if own <= (tones := {(chord.root - root_step + step) % 12 for step in steps})
    ]
    # The blues scale is played across every chord of a blues.
    tones = at_home | own if home.name == "blues" else min(choices, key=lambda one: one[0])[1]
    return tuple(sorted(tones, key=lambda tone: (tone - chord.root) % 12))
