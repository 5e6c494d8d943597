import numpy as np
import pytest

from sideman.models.errors import SidemanError
from sideman.models.music.beat_map import BeatMap
from sideman.models.music.timeline import Beat, Metre, Timeline


@pytest.mark.parametrize(
    ("written", "counted"),
    [("6/8", Metre(2, True)), ("3/8", Metre(3)), ("2/2", Metre(4)), ("12/8", Metre(4, True))],
)
def test_a_metre_is_read_as_it_is_counted(written, counted):
    assert Metre.parse(written) == counted


def test_a_word_is_no_metre():
    with pytest.raises(SidemanError, match="'waltz' is not a metre"):
        Metre.parse("waltz")


def test_bar_lines_run_both_ways_from_the_origin():
    waltz = Timeline(10.0, 0.5, Metre(3))
    assert [waltz.next_bar_s(time_s) for time_s in (8.4, 10.0, 10.1)] == [8.5, 10.0, 11.5]
    assert [waltz.place(time_s) for time_s in (9.5, 10.1, 10.4)] == [3, 1, 2]


def test_a_beat_map_follows_rubato_and_goes_on_past_its_ends():
    three = Metre(3)
    beats = BeatMap.of([Beat(1.0, 3, three), Beat(1.5, 1, three), Beat(2.5, 2, three)])
    times_s = [0.5, 1.25, 2.0, 3.5]
    assert beats.beats_at(times_s).tolist() == [-1.0, 0.5, 1.5, 3.0]
    assert np.allclose(beats.seconds_at(beats.beats_at(times_s)), times_s)
    assert beats.timeline_at(1.1) == Timeline(0.0, 0.5, three)
