import pytest

from sideman.models.errors import SidemanError
from sideman.models.music.scales import Scale
from sideman.realtime.engine.commands import LockKey, SetKey


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("D dorian", "D dorian"),
        ("bb Mix", "Bb mixolydian"),
        ("b blues", "B blues"),
        ("am", "A minor"),
        ("A", "A major"),
    ],
)
def test_a_scale_is_read_as_it_is_written(written, name):
    assert str(Scale.parse(written)) == name


@pytest.mark.parametrize("written", ["a", "f#", "b flat"])
def test_a_small_letter_alone_is_unclear(written):
    with pytest.raises(SidemanError, match="could be major or minor"):
        Scale.parse(written)
    for command in (LockKey, SetKey):
        with pytest.raises(ValueError, match="could be major or minor"):
            command(written)
