"""Chord labels in Harte's syntax, such as `F#:min7/b3`."""

import re
from functools import cache

from sideman.models.errors import SidemanError
from sideman.models.music.chords import QUALITY_STEPS, Chord, nearest_quality
from sideman.models.music.keys import Key

NO_CHORD, UNKNOWN_CHORD = "N", "X"

_LABEL = re.compile(
    r"(?P<letter>[A-G])(?P<signs>[#b]*)"
    r"(?::(?P<quality>[a-z\d]*)(?:\((?P<edits>\*?[#b]*\d+(?:,\*?[#b]*\d+)*)\))?)?"
    r"(?:/(?P<bass>[#b]*\d+))?"
)
_MAJOR_STEPS = Key(0, "major").scale
# Ninths and above colour a chord, but leave it the same seventh.
_SHORTHANDS = QUALITY_STEPS | {"1": (0,), "5": (0, 7), "": (0,)}
_SHORTHANDS |= {
    f"{kind}{top}": QUALITY_STEPS[f"{kind}7"] for kind in ("", "maj", "min") for top in (9, 11, 13)
}


@cache
def read_harte(label: str) -> Chord | None:
    """The nearest chord of a known quality; None for no chord, or an unknown one."""
    if label in (NO_CHORD, UNKNOWN_CHORD):
        return None
    root, steps, bass_step = harte_tones(label)
    return Chord(root, nearest_quality(steps), bass_step)


def harte_tones(label: str) -> tuple[int, set[int], int]:
    """Exactly what a chord's label says: its root, and its tones and bass above the root."""
    written = _LABEL.fullmatch(label)
    quality = "maj" if written is None or written["quality"] is None else written["quality"]
    if written is None or quality not in _SHORTHANDS:
        raise SidemanError(f"{label!r} is not a chord label; write one like 'F#:min7' or 'N'.")
    steps = set(_SHORTHANDS[quality])
    for edit in written["edits"].split(",") if written["edits"] else ():
        if edit.startswith("*"):
            steps.discard(degree_semitones(edit[1:]))
        else:
            steps.add(
                degree_semitones(edit)
            )  # a ninth stays above the octave, and so counts for none
    root = Key.parse(written["letter"]).tonic + _alteration(written["signs"])
    return root % 12, steps, degree_semitones(written["bass"] or "1") % 12


def _alteration(signs: str) -> int:
    return signs.count("#") - signs.count("b")


def degree_semitones(degree: str) -> int:
    """Above the root, for a degree such as `b3` or `#11`."""
    octaves, step = divmod(int(degree.lstrip("#b")) - 1, 7)
    return 12 * octaves + _MAJOR_STEPS[step] + _alteration(degree)
