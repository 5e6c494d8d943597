import pytest

from sideman.models.music.chord_symbols import read_symbol
from sideman.models.music.chords import QUALITY_STEPS, Chord
from sideman.models.music.harte import read_harte
from sideman.models.music.keys import KEYS, Key
from sideman.models.music.scales import Scale


@pytest.mark.parametrize(
    ("key", "harte", "name", "numeral"),
    [
        ("E", "F#:min7/b3", "F#m7/A", "ii7"),
        ("Db", "Gb:maj7", "Gbmaj7", "IVmaj7"),
        ("C", "Bb:maj", "Bb", "bVII"),
        ("C", "C#:dim7", "C#dim7", "#i°7"),
        ("C", "F#:hdim7", "F#m7b5", "#ivø7"),
        ("C", "E:7/3", "E7/G#", "III7"),
        ("C", "F:maj/2", "F/G", "IV"),
        ("Am", "G#:dim", "G#dim", "vii°"),
        ("Am", "G:maj", "G", "VII"),
        ("Am", "Bb:maj", "Bb", "bII"),
        ("C#m", "G#:maj/3", "G#/B#", "V"),
        ("Ebm", "Cb:maj", "Cb", "VI"),
        ("Db", "A:maj", "A", "bVI"),
        ("F", "C:aug/#5", "Caug/G#", "V+"),
        ("G", "G:maj6", "G6", "Iadd6"),
    ],
)
def test_a_chord_is_spelled_for_its_key(key, harte, name, numeral):
    chord, key = read_harte(harte), Key.parse(key)
    assert (chord.harte(key), chord.name(key), chord.numeral(key)) == (harte, name, numeral)


def test_every_label_and_name_reads_back_as_its_chord():
    for key in (None, *KEYS):
        for quality in QUALITY_STEPS:
            for root in range(12):
                chord = Chord(root, quality, (root * 5 + len(quality)) % 12)
                assert read_harte(chord.harte(key)) == chord == read_symbol(chord.name(key))


@pytest.mark.parametrize(
    ("home", "symbol", "notes"),
    [
        (Key.parse("C"), "Dm7", "D E F G A B C"),
        (Key.parse("C"), "D7", "D E F# G A B C"),
        (Key.parse("C"), "E7", "E F G# A B C D"),
        (Key.parse("C"), "Dbmaj7", "Db Eb F G Ab Bb C"),
        (Key.parse("Cm"), "G7", "G Ab B C D Eb F"),
        (Scale(2, "dorian"), "Dm", "D E F G A B C"),
        (Scale(0, "blues"), "F7", "F F# G A Bb C Eb"),
    ],
)
def test_the_scale_over_a_chord_stays_near_home(home, symbol, notes):
    assert read_symbol(symbol).scale(home) == tuple(Key.parse(n).tonic for n in notes.split())


def test_every_chord_has_a_scale_that_holds_it_and_moves_with_it():
    for quality in QUALITY_STEPS:
        for root in range(12):
            chord = Chord(root, quality)
            scale = chord.scale(Key(0, "minor"))
            assert set(chord.pitch_classes) <= set(scale)
            assert chord.transposed(5).scale(Key(5, "minor")) == tuple((n + 5) % 12 for n in scale)


@pytest.mark.parametrize(
    ("pitches", "name"),
    [
        ([52, 55, 60], "C/E"),
        ([48, 64, 67, 69], "C6"),
        ([45, 60, 64, 67], "Am7"),
        ([43, 53, 59], "G7"),
        ([48, 55], "C"),
        ([48, 53, 55], "Csus4"),
        ([47, 50, 53, 57], "Bm7b5"),
    ],
)
def test_held_pitches_are_named(pitches, name):
    assert Chord.of_pitches(pitches).name() == name


def test_an_octave_is_no_chord():
    assert Chord.of_pitches([48, 60]) is Chord.of_pitches([]) is None
