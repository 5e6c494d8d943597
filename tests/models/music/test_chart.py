import random
import subprocess
import sys

import pytest

from sideman.models.errors import SidemanError
from sideman.models.music.chart import Chart
from sideman.models.music.chord_symbols import read_symbol

SPELLINGS = {
    "C": "C Cmaj CM Cmajor Cadd9 C(add9) C5 Cadd2",
    "Cm": "Cm C- Cmi Cmin Cminor CMIN Cmadd9 Cm(add9) C\u2013",
    "Cm7": "Cm7 C-7 Cmi7 Cmin7 Cm9 C-11 Cm⁷ C\u22127",
    "Cmaj7": "Cmaj7 CΔ CΔ7 C∆ C△9 C^7 CM7 Cma7 CMaj7 CMAJ7 Cmaj9 Cmaj7#11 Cj7",
    "C7": "C7 C9 C13 C7b9 C7(#9) C7(b9,#11) C7alt Calt Cdom7 C7-9 C7b5",
    "Cm7b5": "Cø Cø7 CØ Cm7b5 C-7♭5 Cmi7(b5) Cm7-5 Ch7",
    "Cdim": "Cdim C° Co Cº Cmb5",
    "Cdim7": "Cdim7 C°7 Co7 C07",
    "Caug": "Caug C+ C+7 C7#5 C7+ C7+5 C(#5)",
    "Csus4": "Csus Csus4 C7sus4 C9sus C4 Csus7",
    "Csus2": "Csus2 C2",
    "C6": "C6 C69 C6/9 Cmaj6 Cadd6 C6add9",
    "Cm6": "Cm6 C-6 Cm6/9",
    "Cm(maj7)": "CmM7 Cm(maj7) C-Δ7 Cminmaj7 Cm/maj7 Cm#7",
    "Bb7/F": "B♭7/F Bb7/F A#7/F bb7/f",
}


def changes(text, bars=None, beats=4, from_bar=0):
    chart = Chart.parse(text)
    planned = chart.chords(from_bar, bars or len(chart.bars), beats)
    return " ".join(f"{beat:g}:{chord.name() if chord else '-'}" for beat, chord in planned)


@pytest.mark.parametrize("name", SPELLINGS)
def test_the_spellings_that_players_type(name):
    read = {typed: read_symbol(typed) for typed in SPELLINGS[name].split()}
    assert {typed: chord and chord.name() for typed, chord in read.items()} == dict.fromkeys(
        read, name
    )


@pytest.mark.parametrize(
    "text",
    [
        "Dm7 G7 | Cmaj7 | %",
        "|| 4/4 D-7 / G7 / | CΔ /// | / / / / ||",
        "Verse 1:\r\n| Dmi7\u00a0G7 (b9) |\r\n\r\n[B] | CM7 | ./. |\r\n",
        "Dm7 G7(b9,#11), Cmaj7, %",
        "Dm7 G7\tCmaj7\t%",
        "dm7, g7|cmaj7|cmaj7",
        "Dm7 - G7 - |: Cmaj7 :|",
    ],
)
def test_one_chart_typed_in_many_ways(text):
    assert changes(text, 4) == "0:Dm7 2:G7 4:Cmaj7 12:Dm7 14:G7"


@pytest.mark.parametrize(
    "text",
    [
        "C Am F G",
        "C - - - Am - - - F - - - G - - -",
        "C - Am - F - G",
        "C, Am, F, G",
        "C\nAm\nF\nG",
    ],
)
def test_with_no_bar_lines_each_chord_has_a_bar(text):
    assert changes(text) == "0:C 4:Am 8:F 12:G"


def test_repeats_rests_and_uneven_bars():
    assert changes("|: C | G :| x3 | N.C. |", beats=1) == "0:C 1:G 2:C 3:G 4:C 5:G 6:-"
    assert changes("C | G | %%", beats=1) == "0:C 1:G 2:C 3:G"
    assert changes("C F G |") == "0:C 2:F 3:G"
    assert changes("C F |", beats=3) == "0:C 2:F"
    assert changes("C | C | G", from_bar=4, bars=3) == "0:C 4:G 8:C"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("C | F | H7 | C", "Bar 3 .*'H7'"),
        ("|: C | F :| Gxyz", "Bar 3 .*'Gxyz'"),
        ("% | C", "Bar 1 .*repeat"),
        ("/ C | F", "Bar 1 .*hold"),
        ("C | a | F", "Bar 2 .*capital"),
        ("C-Am-F-G", "Bar 1"),
        ("C" + "sus2" * 2000 + "x", "Bar 1"),
        ("C / / / F / G /", "between bars"),
        ("C | " + "G " * 17, "Bar 2 .*16"),
        (" | | ", "no chords"),
        ("|: C | G :| x999", "1,000 bars"),
        ("C " * 5001, "10,000 characters"),
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_be_read_is_named(text, message):
    with pytest.raises(SidemanError, match=message):
        Chart.parse(text)


def test_any_text_is_read_or_refused():
    rng, read = random.Random(0), 0
    pieces = [*"CGAbb#m7965/|||:%()-+.,\n   Δø\0x²٣", "sus", "add", "maj", "N.C.", " C ", " F7 "]
    for _ in range(5000):
        try:
            chart = Chart.parse("".join(rng.choices(pieces, k=rng.randint(1, 9))))
        except SidemanError:
            continue
        beats = [planned.beat for planned in chart.chords(0, 5, 3)]
        assert beats[0] == 0 and beats == sorted(set(beats)) and beats[-1] < 15
        read += 1
    assert read > 100


def test_reading_a_chart_needs_no_numpy():
    script = "import sys, sideman.models.music.chart; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
