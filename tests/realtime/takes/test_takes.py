import random
import signal
from pathlib import Path

import mido
import numpy as np
import pytest

from sideman.models.errors import SidemanError
from sideman.realtime.engine import commands
from sideman.realtime.midi_file.files import read_performance
from sideman.realtime.takes.growing_file import GrowingFile, GrowingTrack
from sideman.realtime.takes.take import read_take
from sideman.tools.harness.processes import eventually
from tests.cli import json_lines
from tests.live import CUE, quick_cadence

FIXTURE = Path(__file__).parents[2] / "fixtures" / "take-1.mid"


def part(path, name):
    performance = read_performance(path)
    parts = [number for number, own in enumerate(performance.part_names) if own == name]
    return performance.notes[np.isin(performance.notes["part"], parts)]


def test_a_take_begun_mid_song_replays_to_the_answers_that_were_heard(
    jack, instrument, serve, home, tmp_path
):
    piano, served = instrument("Piano"), serve()
    served.command("set", controls={"length_beats": 4, "pulse": "clock", "pause_beats": 1})
    clock = [(tick / 120, (0xF8,)) for tick in range(900)]
    phrases = [(s + start_s, sent) for start_s in (0, 1.3) for s, sent in quick_cadence("E minor")]
    piano.play(sorted(clock + phrases + [(3.0, CUE[0]), (3.1, CUE[1])], key=lambda own: own[0]))
    served.wait_for("key", key="E minor")
    served.command("record")
    served.wait_for("answer")
    served.command("set", controls={"adventurousness": 0.9, "channel": 4})
    served.command("lock_key", key="Bb major")
    served.wait_for("cue", cause="command")
    served.wait_for("answer_end")
    served.command("vary")
    served.wait_for("answer_end")
    served.stop()

    take = home / "takes" / served.wait_for("take")["file"]
    (report,) = json_lines("replay", take, "-o", tmp_path / "again.mid")
    assert report["seed"] == served.ready["seed"]
    recorded, replayed = part(take, "Sideman"), read_performance(tmp_path / "again.mid").notes
    assert len(recorded) >= 4
    for field in ("onset_s", "release_s", "pitch", "velocity"):
        assert replayed[field] == pytest.approx(recorded[field], abs=0.001)
    keys, player, _ = mido.MidiFile(take).tracks
    signatures = [event.key for event in keys if event.type == "key_signature"]
    assert (signatures[0], signatures[-1]) == ("Em", "Bb")
    assert not [event for event in player if event.type == "control_change"]


def test_a_killed_server_leaves_a_whole_file_with_the_keys_that_were_down(serve, home):
    served = serve("--record")
    (path,) = (home / "takes").glob("*.mid")
    served.command("note", pitch=60)
    eventually(lambda: b"\x90\x3c\x50" in path.read_bytes())
    served.stop(signal.SIGKILL)
    assert part(path, "Player")["pitch"].tolist() == [60]
    assert read_take(path).entries[0][1] == (0x90, 60, 80)


def test_a_growing_file_is_whole_after_every_flush(tmp_path):
    (path := tmp_path / "take.mid").touch()
    tracks, counts, pick = [GrowingTrack(), GrowingTrack()], [0, 0], random.Random(0).choice
    file, tick = GrowingFile(path, tracks, 960), 0
    for _ in range(40):
        for number in (0, 1):
            for _ in range(pick([0, 1, 600])):
                tick += pick([1, 200])
                tracks[number].add(tick, bytes((0x80, 60, 0)))
                tracks[number].add(tick, bytes((0x90, 60, 80)))
                counts[number] += 1
        file.flush(tick + 9)
        assert len(read_performance(path).notes) == sum(counts)
    padded = path.stat().st_size
    file.close(tick + 2**29)  # three days later
    assert path.stat().st_size < padded
    read = mido.MidiFile(path).tracks
    assert [sum(event.type == "note_on" for event in track) for track in read] == counts


def test_a_take_of_format_1_opens_whole():
    take = read_take(FIXTURE)
    opening, entries = take.header.opening, [entry for _, entry in take.entries]
    assert (opening.seed, opening.controls.length_beats) == (7, 4)
    assert commands.LockKey("Bb major") in entries and (0xF8,) in entries
    assert sum(entry == (0x90, 64, 80) for entry in entries) == 1
    assert len(part(FIXTURE, "Player")) == 3 and len(part(FIXTURE, "Sideman"))


@pytest.mark.parametrize(
    ("spoil", "sentence"),
    [
        (lambda content: content.replace(b'"format":1', b'"format":9'), "newer Sideman"),
        (lambda content: content.replace(b"lock_key", b"lock_kex"), "damaged or edited"),
        (lambda content: content[:12] + (480).to_bytes(2) + content[14:], "damaged or edited"),
        (lambda content: content[:-40], "damaged or edited"),
    ],
)
def test_a_take_that_cannot_be_replayed_is_refused(tmp_path, spoil, sentence):
    (path := tmp_path / "take.mid").write_bytes(spoil(FIXTURE.read_bytes()))
    with pytest.raises(SidemanError, match=sentence):
        read_take(path)
