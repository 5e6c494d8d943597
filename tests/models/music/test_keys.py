import pytest

from sideman.models.errors import SidemanError
from sideman.models.music.keys import KEYS, Key


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("F# minor", ["F#m", "f♯ minor", "Gb min", " F-sharp Minor ", "F#:min", "F#_MINOR"]),
        ("F# major", ["Gb Major", "G♭", "F#M", "F# maj."]),
        ("Bb major", ["Bb", "B flat", "BB MAJOR", "A#"]),
        ("B minor", ["Bm", "b minor", "Cbm"]),
    ],
)
def test_keys_are_read_as_musicians_write_them(name, spellings):
    assert {str(Key.parse(spelling)) for spelling in spellings} == {name}


@pytest.mark.parametrize("text", ["", "H", "minor", "C7", "D dorian", "C#b", "C major D minor"])
def test_what_is_no_key_is_refused(text):
    with pytest.raises(SidemanError, match="is not a key"):
        Key.parse(text)


def test_every_key_is_found_by_its_name_and_index():
    assert [Key.parse(str(key)).index for key in KEYS] == list(range(24))


def test_signatures_and_camelot_go_round_the_circle_of_fifths():
    majors = [Key.parse("C").transposed(7 * fifths) for fifths in range(-5, 7)]
    minors = [Key((key.tonic - 3) % 12, "minor") for key in majors]
    assert [key.sharps for key in majors] == list(range(-5, 7))
    assert [key.sharps for key in minors] == [*range(-5, 6), -6]  # Eb minor, not D# minor
    for keys, letter in ((majors, "B"), (minors, "A")):
        assert [key.camelot for key in keys] == [f"{n}{letter}" for n in (*range(3, 13), 1, 2)]
    assert all(set(a.scale) == set(b.scale) for a, b in zip(majors, minors, strict=True))
    assert Key.parse("Am").scale == (9, 11, 0, 2, 4, 5, 7)
