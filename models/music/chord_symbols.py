"""Chord symbols as players type them, such as `C-7`, `Cmi7`, `CΔ` and `B♭7/F`."""

import re

from sideman.models.music.chords import Chord, nearest_quality
from sideman.models.music.harte import degree_semitones
from sideman.models.music.keys import Key

_LONGEST_SYMBOL = 24  # characters; the time to refuse a longer one could double with each edit
# Signs that look alike, or that a word processor puts in, and the one that stands for each.
_SIGNS = {"b": "♭", "#": "♯", "-": "\u2013\u2014\u2212", "^": "Δ∆△", "o": "°º˚", "ø": "Ø∅⌀"}
_PLAIN = str.maketrans(
    {sign: plain for plain, signs in _SIGNS.items() for sign in signs}
    | dict(zip("⁰¹²³⁴⁵⁶⁷⁹", "012345679", strict=True))
)
_PUNCTUATION = re.compile(r"(?<!^[A-Ga-g])[(),\s]")  # but C(#5) is not C#5
_SYMBOL = re.compile(
    r"""(?P<root>[a-g](?-i:[#b])?) [(\s]?
    (?: (?P<minor>min(?:or)?|mi|(?-i:m)(?!a(?!dd|lt))|-) | (?P<dim>dim|o(?!mit)|0)
      | (?P<half_dim>ø|h(?:alf-?dim)?) | (?P<aug>aug|\+) | dom )?
    (?: /?(?P<major>maj(?:or)?|ma|(?-i:M)|j|(?P<delta>\^)) )?
    (?P<top>6/?9|1[13]|[245679])?
    (?P<edits>(?: sus[24]?(?:7|9|13)? | alt | aug | \+(?!\d)
      | (?:add[#b]?|no|omit|[#b+-])?(?:1[13]|[2-79]) )*)
    (?:/(?P<bass>[a-g](?-i:[#b])?))?""",
    re.IGNORECASE | re.VERBOSE,
)
_EDIT = re.compile(r"(sus|add|no|omit|aug|alt|)([#b+-]?)(1[13]|\d|)")


def read_symbol(symbol: str) -> Chord | None:
    """The nearest chord of a known quality, or None if this is no chord symbol."""
    if len(symbol) > _LONGEST_SYMBOL:
        return None
    written = _SYMBOL.fullmatch(_PUNCTUATION.sub("", symbol.translate(_PLAIN)))
    if written is None:
        return None
    root = Key.parse(written["root"]).tonic
    bass = Key.parse(written["bass"]).tonic if written["bass"] else root
    return Chord(root, nearest_quality(_steps(written)), (bass - root) % 12)


def _steps(written: re.Match[str]) -> set[int]:
    is_diminished = written["dim"] or written["half_dim"]
    third = 3 if written["minor"] or is_diminished else 4
    fifth = 6 if is_diminished else 8 if written["aug"] else 7
    top = written["top"] or ("7" if written["delta"] or written["half_dim"] else "")
    added = set()
    if top in ("7", "9", "11", "13"):
        added.add(11 if written["major"] else 9 if written["dim"] else 10)
    elif top.startswith("6"):
        added.add(9)
    elif top in ("2", "4") and third == 4:
        third = degree_semitones(top)
    for word, sign, degree in _EDIT.findall(written["edits"].lower()):
        if word == "sus":
            third = 2 if degree == "2" else 5
        elif word == "alt":
            added.add(10)
        elif word == "aug" or (sign == "+" and not degree):
            fifth = 8
        elif degree == "5" and sign:
            fifth = 8 if sign in "#+" else 6
        elif degree in ("6", "7") and word in ("", "add") and sign in ("", "#", "+"):
            added.add(9 if degree == "6" else 11 if sign else 10)
    # Ninths and above colour a chord, but leave it the same seventh.
    return {0, third, fifth} | added
