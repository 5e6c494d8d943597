"""The installed wheel on another system or processor."""

import json
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import mido
import pytest

from tests.music import cadence, saved, together, tune


def test_it_serves_the_demo_and_records_it(guest, tmp_path):
    served = guest.serve("--play", "demo", "--record", "--takes", "takes", "--web-port", "0")
    page_url = served.wait_for("ready")["page_url"]
    assert b"Sideman" in build_opener(ProxyHandler({})).open(page_url).read()
    served.wait_for("key", lambda told: told["key"])
    assert served.wait_for("answer")["notes"]
    served.wait_for("answer_end")
    assert served.stop() == 0
    assert [said for said in served.warnings if "without ports" not in said] == []
    (take,) = (tmp_path / "takes").iterdir()
    tracks = mido.MidiFile(take).tracks
    played = {track.name for track in tracks if any(sent.type == "note_on" for sent in track)}
    assert played > {"Sideman"}


def test_it_hears_the_key_beats_and_chords_that_this_machine_does(guest, tmp_path):
    saved(tmp_path / "song.mid", together(tune("Em"), cadence("G", 4, start_s=18)))
    script = "from sideman.tools.cli import main; main()"
    command = [sys.executable, "-c", script, "listen", "song.mid", "--json"]
    here = json.loads(subprocess.check_output(command, cwd=tmp_path))
    there = guest.sideman("listen", "song.mid")
    assert there["key"] == here["key"]
    for subject, field in [("timeline", "key"), ("beats", "place"), ("chords", "chord")]:
        assert here[subject]
        assert [told[field] for told in there[subject]] == [told[field] for told in here[subject]]
        times_s = [told["time"] for told in here[subject]]
        assert [told["time"] for told in there[subject]] == pytest.approx(times_s, abs=0.005)
