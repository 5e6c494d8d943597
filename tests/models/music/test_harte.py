import pytest

from sideman.models.errors import SidemanError
from sideman.models.music.chords import Chord
from sideman.models.music.harte import read_harte


@pytest.mark.parametrize(
    ("label", "chord"),
    [
        ("C", Chord(0)),
        ("B:min7/b3", Chord(11, "min7", 3)),
        ("Cb:13", Chord(11, "7")),
        ("G:sus4(b7)", Chord(7, "sus4")),
        ("D:(1,b3,b5,b7)", Chord(2, "hdim7")),
        ("F#:maj(9)/5", Chord(6, "maj", 7)),
        ("N", None),
    ],
)
def test_a_label_gives_the_nearest_known_chord(label, chord):
    assert read_harte(label) == chord


def test_a_wrong_label_is_named():
    with pytest.raises(SidemanError, match="'H:min'"):
        read_harte("H:min")
