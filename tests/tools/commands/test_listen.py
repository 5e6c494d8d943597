"""`listen`, and the measures of trading."""

import numpy as np
import pytest
from msgspec.structs import replace

from sideman.models.music.timeline import Metre
from sideman.realtime.engine.events import Answered
from sideman.tools.evaluation.trading import Tally, add_piece, played_over
from sideman.tools.synthetic.comping import comping
from tests.cli import json_lines, refusal, sideman
from tests.music import play, saved
from tests.rehearsal import models


def test_a_waltz_is_given_as_json_as_a_chart_and_as_a_picture(tmp_path):
    waltz = comping(
        "listen", texture="oom-pah", metre=Metre(3), tempo_bpm=132, bars=16, hands="both", drift=0
    )
    path = saved(tmp_path / "waltz.mid", waltz.performance)
    (heard,) = json_lines("listen", path)
    assert list(heard) == ["file", "key", "timeline", "beats", "chords"]
    assert list(heard["timeline"][-1]) == ["time", "key", "scale", "confidence"]
    assert list(heard["chords"][0]) == ["time", "chord", "numeral"]
    bar_lines_s = [
        own["time"] for own in heard["beats"] if (own["place"], own["metre"]) == (1, "3/4")
    ]
    assert abs(np.subtract.outer(waltz.bar_lines_s[6:-1], bar_lines_s)).min(1).max() < 0.07
    text = sideman("listen", path, "--plot", tmp_path / "waltz.png").stdout
    assert "3/4 at 13" in text and text.count("|") > 16
    assert (tmp_path / "waltz.png").read_bytes().startswith(b"\x89PNG")
    assert "draws one file" in refusal(
        "listen", path, saved(tmp_path / "b.mid", play("C4")), "--plot", tmp_path / "a.png"
    )


def test_a_file_with_no_notes_has_no_key_beats_or_chords(tmp_path):
    path = saved(tmp_path / "empty.mid", play("r"))
    (heard,) = json_lines("listen", path)
    assert (heard["key"], heard["beats"], heard["chords"]) == (None, [], [])
    assert "no key" in sideman("listen", path).stdout


@pytest.mark.parametrize(("late_s", "in_form"), [(0.0, 4), (1.0, 0)])
def test_a_turn_counts_only_on_its_own_bar(late_s, in_form):
    piece, line, told = played_over("bars", 0, "a test", "default", models())
    moved = [
        replace(own, bar_line_s=own.bar_line_s + late_s) if isinstance(own, Answered) else own
        for own in told
    ]
    add_piece(tally := Tally(), "bars", piece, line, moved)
    assert (tally.turns, tally.turns_in_form) == (4, in_form)
    assert tally.downbeats_in_chord > 0.7 * tally.downbeats > 0
