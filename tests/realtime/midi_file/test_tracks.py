"""The two readers of a track must agree, and no bytes may crash them."""

import random

import numpy as np
import pytest

from sideman.models.errors import SidemanError
from sideman.realtime.midi_file.careful import read_carefully
from sideman.realtime.midi_file.files import read_performance
from sideman.realtime.midi_file.quick import read_quickly
from tests.smf import C_THEN_E, END, midi_bytes

WAITS = ["00", "00", "01", "60", "8360", "9100", "B040", "F07E", "F802", "818000"]
SYSTEM_EVENTS = ["FF5103 07A120", "FF5103 0FF0F7", "FF5902 FD00", "FF0501 61", "FF0302 C3A9"]
SYSTEM_EVENTS += ["F003 7E7FF7", "F701 F8"]


def random_track(rng):
    """Notes, controllers and programs on a few channels, among metas and sysex."""
    events, held = [], []
    for _ in range(rng.randrange(30)):
        channel, pitch = rng.choice("019F"), rng.choice(["00", "3C", "40", "7F"])
        match rng.randrange(8):
            case 0 | 1 | 2:
                events.append(f"9{channel}{pitch}50")
                held.append(rng.choice([f"9{channel}{pitch}00", f"8{channel}{pitch}40"]))
            case 3 | 4 if held:
                events.append(held.pop(rng.randrange(len(held))))
            case 5:
                events.append(f"B{channel}{rng.choice(['40', '42', '07', '7B'])}{pitch}")
            case 6:
                events.append(rng.choice([f"C{channel}{pitch}", f"8{channel}{pitch}00"]))
            case 7:
                events.append(rng.choice(SYSTEM_EVENTS))
    track, running = "", None
    for event in events + held[rng.random() < 0.2 :]:
        status = event[:2]
        track += rng.choice(WAITS) + (event[2:] if status == running else event)
        running = status if status < "F0" else running
    return track


def contents(track):
    channels = {
        number: (sorted(notes.T.tolist()), sorted(pedals.T.tolist()))
        for number, notes, pedals in track.channels
        if notes.size or pedals.size
    }
    return track.name, channels, track.tempos.tolist(), track.end_tick


def test_the_quick_reader_agrees_with_the_careful_one_or_declines():
    rng = random.Random(0)
    tracks = [bytes.fromhex(random_track(rng) + END) for _ in range(1500)]
    quick = {events: track for events in tracks if (track := read_quickly(events))}
    assert 500 < len(quick) < 1400
    for events, track in quick.items():
        assert contents(track) == contents(read_carefully(events)), events.hex(" ")


@pytest.mark.parametrize(
    "start",
    [
        "00 F005 7E7F0901F7 00 B00000 00 C005",  # a General MIDI reset and a sound
        "00 FF5103 0FF0F7 00 FF5902 FD00 00 FF0302 F6F0",  # metas that look like system events
        "F802 B0407F",  # and a long rest that does
    ],
)
def test_ordinary_tracks_are_read_quickly(start):
    assert read_quickly(bytes.fromhex(start + C_THEN_E + END)) is not None


def test_damaged_files_give_playable_notes_or_one_sentence(tmp_path):
    rng, path, read_count = random.Random(0), tmp_path / "damaged.mid", 0
    for _ in range(1000):
        content = bytearray(midi_bytes(random_track(rng), random_track(rng), division=480))
        for _ in range(rng.randint(1, 3)):
            content[rng.randrange(len(content))] = rng.randrange(256)
        path.write_bytes(content)
        try:
            performance = read_performance(path)
        except SidemanError as error:
            assert "damaged.mid" in str(error) and "\n" not in str(error)
            continue
        read_count += 1
        notes, messages = performance.notes, performance.messages()
        assert np.all((notes["onset_s"] >= 0) & (notes["onset_s"] <= notes["release_s"]))
        assert np.all(np.diff(notes["onset_s"]) >= 0) and np.all(notes["velocity"] > 0)
        assert np.all((messages["data1"] < 128) & (messages["data2"] < 128))
    assert 100 < read_count < 900
