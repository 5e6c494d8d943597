import pytest

from sideman.models.errors import SidemanError
from sideman.models.music.scales import SCALES, Scale
from sideman.realtime.engine.commands import LockKey, SetKey


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("D dorian", "D dorian"),
        ("bb Mix", "Bb mixolydian"),
        ("b blues", "B blues"),
        ("Am blues", "A minor blues"),
        ("am", "A minor"),
        ("A", "A major"),
    ],
)
def test_a_scale_is_read_as_it_is_written(written, name):
    assert str(Scale.parse(written)) == name


def test_each_scale_has_its_place_its_key_and_a_name_that_reads_back():
    for index, scale in enumerate(SCALES):
        assert (scale.index, scale.key.index, Scale.parse(str(scale))) == (index, index % 24, scale)


@pytest.mark.parametrize("written", ["a", "f#", "b flat"])
def test_a_small_letter_alone_is_unclear(written):
    with pytest.raises(SidemanError, match="could be major or minor"):
        Scale.parse(written)
    for command in (LockKey, SetKey):
        with pytest.raises(ValueError, match="could be major or minor"):
            command(written)
