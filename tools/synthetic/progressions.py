"""Whole pieces of harmony in three idioms, put together from their stock phrases."""

from itertools import count
from random import Random
from typing import Literal

from sideman.models.music.keys import KEYS, Key, Mode
from sideman.models.music.scales import Scale, ScaleName
from sideman.tools.synthetic.harmony import Harmony, chord

Form = Literal["loop", "blues", "vamp", "two-five-one", "period"]
Phrases = dict[Mode, list[str]]


def _phrases(major: str, minor: str) -> Phrases:
    return {"major": major.split(","), "minor": minor.split(",")}


_OPENINGS = _phrases(
    """I I V7 I, I V43 I6 I6, I V65 V65 I, I I IV64 I, I viio6 I6 IV, I ii42 V65 I, I I I I,
    I V6 vi I64, I V V I, I IV V I, I I6 V42 I6, I vi IV I6, I V7/IV IV64 I,
    I I V V V7 V7 I I, I V7 I V7, I IV I V, I I ii6 ii6 V7 V7 I I, I iii IV I, I iv64 I I,
    I V7/vi vi vi, V7 V7 I I""",
    """i i V7 i, i V43 i6 i6, i V65 V65 i, i i iv64 i, i viio7 i iv, i iiø42 V65 i, i i i i,
    i v6 iv6 V, i V V i, i iv V i, i i6 V42 i6, i bVI iv i6, i V7/iv iv64 i,
    i i V V V7 V7 i i, i V7 i V7, i iv i V, i i viio7 viio7, i bVII bIII V, i i bVI bVI,
    i viio43 i6 V, V7 V7 i i""",
)
_CONTINUATIONS = _phrases(
    """I IV viio iii vi ii V I, V65/ii ii V65 I, V7/vi vi V7/V V, V65/IV IV V65/V V,
    I6 IV V42 I6, IV6 iii6 ii6 I6, vi V6/vi vi IV, I V vi iii IV I, V7/IV IV iv I,
    viio7/ii ii viio7/iii iii, V7/vi V7/ii V7/V V7, ii V7/ii ii V7, IV I IV I,
    V42/IV IV6 iv6 I64, i bVI iv V, V7 I V7 I, V V7/V V V7/V V V7, IV V7/IV IV ii,
    vi ii6 V7/vi vi, V I64 V I64, V7 V7 V7 V7""",
    """i iv bVII bIII bVI iio V i, V65/iv iv V65 i, V7/bIII bIII V7 i, i6 iv V42 i6, iv i iv i,
    iv6 bIII6 iio6 i6, V7/bVI bVI iv V, V65/iv iv V65/V V, i V6 V42/iv IV6 iv6 V, V7 i V7 i,
    bII6 bII6 viio7/V V, viio7/iv iv viio7 i, V viio7/V V viio7/V V V7, V i64 V i64,
    V7 V7 V7 V7, i7 iv7 bVII7 bIIIM7 bVIM7 iiø7 V7 i, bVI bIII iv i, viio7 viio7 i i,
    V bVI V bVI7""",
)
_CADENCES = _phrases(
    """ii6 V7 I I, IV I64 V7 I, I6 ii65 V I, ii6 I64 V7 I, vi ii6 V7 I, IV V7 vi vi, I ii6 V V,
    IV V65/V V V, ii6 viio7/V I64 V, I vi I64 V, V7/V V7 I I, IV iv I I, vi bVI7 V V,
    V7 I V7 I""",
    """iio6 V7 i i, iv i64 V7 i, i6 iiø65 V i, bII6 i64 V7 i, bVI iv V7 i, iv V7 bVI bVI,
    i iv6 V V, iv viio7/V V V, i bVI7 V V, bVI7 i64 V7 i, i iio6 i64 V, iv V7 I I, V7 i V7 i""",
)
_WAYS_IN = _phrases(
    "V7 I, V65 I V43 I6, ii6 V7 I I, vi V65 I IV, V42 I6, IV V I I, V7 V7 I64 V, viio6 I",
    "V7 i, V65 i V43 i6, iio6 V7 i i, viio7 i, V42 i6, iv V i i, bVI7 V i64 V, viio7 viio7 V7 i",
)
# Where a piece goes from a home key on C, the likelier keys more than once.
_RELATED_KEYS: dict[Mode, list[Key]] = {
    "major": [Key(7, "major")] * 8
    + [Key(9, "minor"), Key(9, "minor"), Key(5, "major"), Key(0, "minor")] * 2
    + [
        Key(2, "minor"),
        Key(4, "minor"),
        Key(7, "minor"),
        Key(8, "major"),
        Key(3, "major"),
        Key(4, "major"),
    ],
    "minor": [Key(3, "major")] * 7
    + [Key(7, "minor"), Key(7, "minor"), Key(5, "minor"), Key(8, "major"), Key(0, "major")] * 2
    + [Key(10, "major"), Key(1, "major"), Key(10, "minor")],
}

# Two chords to the bar.
_JAZZ_SECTIONS = _phrases(
    """IM7 vi7 ii7 V7 iii7 VI7 ii7 V7, I I7 IV #ivo7 I64 V7 I I,
    IM7 IM7 IM7 IM7 II7 II7 II7 II7, ii7 ii7 V7 V7 IM7 IM7 IM7 IM7,
    IM7 IM7 v7 I7 IVM7 IVM7 iv7 bVII7, iii7 iii7 VI7 VI7 ii7 ii7 V7 V7,
    IM7 IM7 viiø7 III7 vi7 vi7 v7 I7, IM7 #io7 ii7 #iio7 iii7 III7 IV iv,
    ii7 V7 ii7 V7 I IV7 I I, IVM7 IVM7 iv7 iv7 IM7 IM7 VI7 VI7,
    I I III7 III7 VI7 VI7 ii7 ii7, II7 II7 ii7 V7 I I ii7 V7, vi7 vi7 ii7 ii7 V7 V7 IM7 IM7,
    IM7 IM7 iv7 bVII7 IM7 IM7 biii7 bVI7, I I I I V7 V7 V7 V7,
    #ivø7 iv7 iii7 biiio7 ii7 V7 I I, IM7 IM7 iiø7 V7 IM7 IM7 iiiø7 VI7, V7 V7 V7 V7 I I I I""",
    """i viø7 iiø7 V7 i viø7 iiø7 V7, i i i i iv7 iv7 iv7 iv7, iiø7 iiø7 V7 V7 i i i i,
    iv7 iv7 bVII7 bVII7 bIIIM7 bIIIM7 bVIM7 bVIM7, i7 i7 i7 i7 i7 i7 IV7 IV7,
    i i bVI7 V7 i i i i, i iM7 i7 viø7 bVI7 V7 i i, i i iiø7 V7 i i vø7 I7,
    i i II7 II7 iiø7 V7 i i, bII7 bII7 i i""",
)
_JAZZ_BRIDGES = _phrases(
    """III7 III7 VI7 VI7 II7 II7 V7 V7, v7 I7 IVM7 IVM7 vi7 II7 ii7 V7,
    #ivø7 VII7 iii7 VI7 ii7 V7, iv7 bVII7 bIIIM7 bIIIM7 biii7 bVI7 bIIM7 V7,
    I7 I7 IV IV II7 II7 V7 V7, #iv7 VII7 IIIM7 IIIM7 vi7 II7 VM7 V7,
    bvii7 bIII7 bVIM7 bVIM7 iiø7 V7 IM7 V7""",
    "iv7 bVII7 bIIIM7 bIIIM7 iiø7 iiø7 V7 V7, vø7 I7 iv7 iv7 II7 II7 V7 V7",
)
_BLUES = _phrases(
    """I7 IV7 I7 I7 IV7 IV7 I7 I7 V7 IV7 I7 V7, I7 IV7 I7 I7 IV7 #ivo7 I7 VI7 ii7 V7 I7 V7,
    I7 I7 I7 I7 IV7 IV7 I7 I7 V7 V7 I7 I7""",
    "i7 i7 i7 i7 iv7 iv7 i7 i7 bVI7 V7 i7 i7, i iv i i iv iv i i V7 iv i V7",
)

# Rock, gospel, country, film and dance music.
_LOOPS = _phrases(
    """I V vi IV, I vi IV V, I IV V V, I IV I V, I IV V I, I vi ii V, I I IV IV, I iii IV V,
    I bVII IV I, I V IV I, I IV vi V, I V6 vi iii IV I IV V, I III7 IV iv,
    I I7 IV iv I V7 I I, I II7 IV I, ii7 V7 IM7 IM7, IV V I I, I I V7 V7 V7 V7 I I, IM7 IVM7,
    I ii IV I, I V I IV, I I IV I I I V V, I bVI bVII I, I IV64 I V65, IV I V I, I I V7/V V,
    I V7/vi vi IV V7 I""",
    """i bVI bIII bVII, i bVII bVI V, i iv V i, i iv v i, i bVII bVI bVII, i bVI iv V,
    i i iv iv, i bIII bVII iv, i iv i V7, i bVI bVII i, i V7 V7 i, i7 IV7, iiø7 V7 i i,
    i iv bVII bIII bVI iio V V, i v bVI iv, i bIII IV bVI i V i i, i bVII i V, bVI bVII i i,
    i iv bVI V, i bII i V7, i V i iv""",
)
_DRILLS = _phrases(
    "I IV V I, I IV V7 I, I IV I64 V7 I I, I ii6 V I, I IV64 I V65 I I, I vi IV V I I, I V I I",
    "i iv V i, i iv V7 i, i iv i64 V7 i i, i iio6 V i, i iv64 i V65 i i, i bVI iv V i i, i V i i",
)
_VAMPS: dict[ScaleName, str] = {
    "dorian": """i7 IV7, i IV, i7 ii7, i bVII IV i, i bIII IV IV, i7 i7 IV7 IV7, i ii bIII ii,
        i7 v7 IV i7, i i bVII IV, i bIII bVII IV""",
    "mixolydian": """I bVII IV I, I bVII, I v7, I7 I7 bVII IV, I I bVII bVII, I v IV I,
        I bVII IV IV, I7 IV bVII I, I ii bVII I""",
}
_TWO_FIVE_ONES = _phrases(
    """ii7 V7 IM7 IM7, ii7 V7 IM7 VI7, ii7 V7 Iadd6 Iadd6, IM7 vi7 ii7 V7, ii7 bII7 IM7 IM7,
    ii7 V7 IM7 IVM7 viiø7 III7 vi7 VI7, ii7 V7 iii7 VI7 ii7 V7 IM7 Iadd6""",
    "iiø7 V7 i7 i7, iiø7 V7 iadd6 iadd6, iiø7 V7 iM7 i7, iv7 bVII7 bIIIM7 bVIM7 iiø7 V7 i i",
)
_COLOURS = {
    "I": ("IM7", "Iadd6", "Isus2", "Isus4", "I6"),
    "IV": ("IVM7", "IVsus2", "IVadd6", "IV6"),
    "V": ("V7", "Vsus4", "V6", "V7", "V+"),
    "i": ("i7", "i7", "i6", "isus2"),
    "iv": ("iv7", "ivadd6"),
    "bVI": ("bVIM7",),
} | {numeral: (f"{numeral}7",) for numeral in ("ii", "iii", "vi", "v")}


def one_round(
    form: Form, scale: Scale, bar_count: int | None, rng: Random
) -> list[tuple[Harmony, ...]]:
    """The bars of a form once round, each with one chord or two. A blues has twelve."""
    key = scale.key
    if form == "blues":
        return [(one,) for one in _spell(_BLUES, key, rng)]
    sources = {
        "loop": [_LOOPS],
        "vamp": [{key.mode: _VAMPS[scale.name].split(",")} if scale.name in _VAMPS else _LOOPS],
        "two-five-one": [rng.choice((_TWO_FIVE_ONES, _JAZZ_SECTIONS))],
        "period": [_OPENINGS, _CADENCES, _CONTINUATIONS, _CADENCES],
    }[form]
    colouring = rng.choice((0, 0, 0.3, 0.7)) if form == "loop" else 0
    a_bar = rng.choice((1, 1, 1, 2))
    bars: list[tuple[Harmony, ...]] = []
    for turn in count():
        numerals = rng.choice(sources[turn % len(sources)][key.mode]).split()
        coloured = [
            rng.choice(_COLOURS.get(numeral, (numeral,))) if rng.random() < colouring else numeral
            for numeral in numerals
        ]
        chords = [chord(numeral, key) for numeral in coloured]
        if scale.name in _VAMPS:
            chords = [one._replace(scale=scale.pitch_classes) for one in chords]
        bars += [tuple(chords[at : at + a_bar]) for at in range(0, len(chords), a_bar)]
        if len(bars) >= (bar_count or max(2, 2 * len(sources))):
            break
    return bars[: bar_count or 12]


def classical(home: Key, rng: Random) -> list[Harmony]:
    """Periods in the home key and its neighbours, as in a sonata, dance or prelude."""
    chords, key = _spell(_OPENINGS, home, rng), home
    while len(chords) < 130:
        for _ in range(rng.choice((1, 1, 2, 2, 3, 4))):
            phrase = _spell(rng.choice((_OPENINGS, _CONTINUATIONS, _CONTINUATIONS)), key, rng)
            chords += phrase * rng.choice((1, 1, 2)) + _spell(_CADENCES, key, rng)
        goes_home = key != home and rng.random() < 0.55
        key = home if goes_home else _related(home, rng)
        chords += _spell(_WAYS_IN if rng.random() < 0.6 else _OPENINGS, key, rng)
    return chords


def jazz(home: Key, rng: Random) -> list[Harmony]:
    """Choruses of a blues or a 32-bar song, whose passing keys do not count as modulations."""
    if rng.random() < 0.25:
        return _each_twice(_spell(_BLUES, home, rng)) * 5
    opening, close, other = (_spell(_JAZZ_SECTIONS, home, rng) for _ in range(3))
    bridge = _each_twice(_spell(_JAZZ_BRIDGES, home, rng))
    ending = [chord(numeral, home) for numeral in _ending(home.mode)]
    first, last = opening + close, opening + other[:4] + ending
    return (
        rng.choice((first + last + bridge + last, first + bridge + first + other + last[-8:])) * 2
    )


def loops(home: Key, rng: Random) -> list[Harmony]:
    """A blues, or sections that each go round a few chords, often in a new key."""
    if rng.random() < 0.1:
        return _spell(_BLUES, home, rng) * 3
    chords: list[Harmony] = []
    key, phrases = home, _DRILLS if rng.random() < 0.3 else _LOOPS
    for _ in range(rng.randint(1, 4)):
        chords += _spell(phrases, key, rng) * rng.choice((2, 3, 4, 6))
        if rng.random() < (0.8 if phrases is _DRILLS else 0.3):
            key = _related(key, rng) if rng.random() < 0.5 else rng.choice(KEYS)
    return chords


def _related(home: Key, rng: Random) -> Key:
    return rng.choice(_RELATED_KEYS[home.mode]).transposed(home.tonic)


def _ending(mode: Mode) -> tuple[str, ...]:
    return ("ii7", "V7", "I", "I") if mode == "major" else ("iiø7", "V7", "i", "i")


def _spell(phrases: Phrases, key: Key, rng: Random) -> list[Harmony]:
    return [chord(numeral, key) for numeral in rng.choice(phrases[key.mode]).split()]


def _each_twice(chords: list[Harmony]) -> list[Harmony]:
    return [one for one in chords for _ in range(2)]
