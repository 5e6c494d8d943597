"""Spelling notes for a key. A spelled note is a count of fifths from C: F is -1, and F# is 6."""

from sideman.models.music.keys import Key

_LETTERS = "FCGDAEB"
_NUMERALS = ("I", "V", "II", "VI", "III", "VII", "IV")  # a fifth apart
_FLATTEST, _SHARPEST = -6, 10  # Gb and A#


def tonic_fifths(key: Key) -> int:
    return key.sharps + 3 * (key.mode == "minor")


def fifths_from(flattest: int, semitones: int) -> int:
    """The one spelling of a note, or an interval, among the twelve that start at `flattest`."""
    return flattest + (7 * semitones - flattest) % 12


def plainest(fifths: int, key: Key) -> int:
    """B for Cb, A for Bbb and so on, unless the key's own scale has that note."""
    if fifths < min(_FLATTEST, key.sharps - 1):
        return fifths + 12
    return fifths - 12 * (fifths > max(_SHARPEST, key.sharps + 5))


def note_name(fifths: int) -> str:
    sharps, letter = divmod(fifths + 1, 7)
    if abs(sharps) > 1:  # nobody writes a double sharp or flat in a chord's name
        return note_name(fifths - 12 if sharps > 0 else fifths + 12)
    return _LETTERS[letter] + _signs(sharps)


def degree_name(fifths: int, key: Key) -> str:
    """A Roman numeral in capitals, with a sign if the note is not in the key's signature."""
    return _signs((fifths - key.sharps + 1) // 7) + _NUMERALS[(fifths - tonic_fifths(key)) % 7]


def interval_name(fifths: int) -> str:
    """As a degree of the major scale, such as `b3`."""
    return f"{_signs((fifths + 1) // 7)}{4 * fifths % 7 + 1}"


def _signs(sharps: int) -> str:
    return "#" * sharps + "b" * -sharps
