"""`serve`, `ports` and `replay` with no MIDI hardware."""

import os
import pty
import signal
import subprocess
import urllib.request
from pathlib import Path

import numpy as np
import pytest

from sideman.models.music.performance import MESSAGE, NOTE, Performance
from sideman.realtime.midi_file.files import read_performance
from sideman.realtime.ports import binding
from sideman.tools.harness.processes import Served
from tests.cli import SIDEMAN, json_lines, refusal
from tests.live import complaints
from tests.music import cadence, saved, together, tune

without_a_midi_system = pytest.mark.skipif(
    Path("/dev/snd/seq").exists() or not Path("/proc").exists(), reason="this machine has MIDI"
)


@without_a_midi_system
def test_with_no_midi_system_it_says_so_once_and_serves_the_page_and_a_file(running, tmp_path):
    file = saved(tmp_path / "g.mid", cadence("G major", times=1, beat_s=0.12))
    served = running(Served("--web-port", 0, "--play", file))
    with urllib.request.urlopen(served.ready["page_url"]) as page:
        assert b"Sideman" in page.read()
    assert served.wait_for("answer")["key"] == "G major"
    assert served.stop() == 0
    (sentence,) = complaints(served)
    assert sentence.startswith("No MIDI system is running") and "start JACK" in sentence


@without_a_midi_system
@pytest.mark.parametrize("arguments", [["ports"], ["--api", "jack"], ["--input", "Piano"]])
def test_what_needs_a_midi_system_is_refused_with_the_remedy(arguments):
    assert "start JACK" in refusal(*arguments)


def test_a_machine_without_alsas_library_still_serves(running, tmp_path):
    (tmp_path / f"{binding.MODULE}.py").write_text("raise ImportError('libasound.so.2')")
    environment = {"PYTHONPATH": str(tmp_path)}
    assert "libasound2" in refusal("ports", env=os.environ | environment)
    served = running(Served("--no-web", environment=environment))
    assert "libasound2" in served.wait_for("warning")["message"]


def test_mistakes_in_starting_the_server_are_one_sentence(tmp_path):
    (config := tmp_path / "c.toml").write_text("[controls]\npause_beat = 2")
    (damaged := tmp_path / "damaged.safetensors").write_bytes(b"\x08" + bytes(40))
    for arguments, cause in [
        (["--config", config], "pause_beats"),
        (["--preset", "nowhere"], "trade-fours"),
        (["--api", "oss"], "choose from"),
        (["--play", config], "c.toml"),
        (["--style", damaged], "damaged.safetensors"),
        (["--key-model", damaged], "damaged.safetensors"),
    ]:
        assert cause in refusal("--no-web", *arguments)


def test_the_terminal_shows_the_demos_key_and_ctrl_c_gives_the_cursor_back(running):
    ours, theirs = pty.openpty()
    command = [SIDEMAN, "--play", "demo", "--api", "none", "--no-web"]
    environment = os.environ | {"TERM": "xterm"}
    process = running(subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment))
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal:  # noqa: PTH123
        while b"F major" not in shown:
            shown += terminal.read(4096)
        process.send_signal(signal.SIGINT)
        while b"\x1b[?25h" not in shown:
            shown += terminal.read(4096)
        assert process.wait() == 0
    assert b"Your turn" in shown and b"Traceback" not in shown


def test_replay_writes_only_the_answers_at_their_times_and_follows_its_seed(tmp_path):
    pedal = np.array([(40.2, 0xB0, 67, 127), (40.4, 0xB0, 67, 0)], MESSAGE)
    phrases = tune(number=2), tune("G major", number=2, start_s=20)
    source = saved(tmp_path / "in.mid", together(*phrases, Performance(np.empty(0, NOTE), pedal)))
    (config := tmp_path / "pedal.toml").write_text(
        'input.bindings = [{action = "cue", controller = 67}]'
    )
    outs = [tmp_path / f"{number}.mid" for number in range(3)]
    for out, seed in zip(outs, (1, 1, 2), strict=True):
        (report,) = json_lines("replay", source, "-o", out, "--seed", seed, "--config", config)
        assert report["answers"] == 3
    assert outs[0].read_bytes() == outs[1].read_bytes() != outs[2].read_bytes()
    onsets_s = read_performance(outs[0]).notes["onset_s"]
    counts, _ = np.histogram(onsets_s, [0, 8, 20, 28, 40, 60])
    assert [bool(count) for count in counts] == [False, True, False, True, True]


def test_replay_overwrites_nothing_when_it_refuses(tmp_path):
    source, junk = saved(tmp_path / "in.mid", tune()), tmp_path / "junk.mid"
    junk.write_text("not MIDI")
    before = source.read_bytes()
    assert "would replace" in refusal("replay", source, "-o", source)
    assert "junk.mid" in refusal("replay", junk, "-o", tmp_path / "out.mid")
    assert source.read_bytes() == before
