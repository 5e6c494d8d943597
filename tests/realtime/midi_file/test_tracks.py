"""A track is read as another library reads it, and no bytes may crash the reader."""

import io
import random

import mido
import numpy as np

from sideman.models.errors import SidemanError
from sideman.realtime.midi_file.files import read_performance
from sideman.realtime.midi_file.track import read_tracks
from tests.smf import END, midi_bytes

WAITS = ["00", "00", "01", "60", "8360", "9100", "B040", "F07E", "F802", "818000"]
METAS = ["FF5103 07A120", "FF5103 0FF0F7", "FF5902 FD00", "FF0501 61", "FF0302 C3A9"]
SYSEXES = ["F003 7E7FF7", "F701 F8"]


def random_track(rng, system_events=METAS + SYSEXES):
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
                events.append(rng.choice(system_events))
    track, running = "", None
    for event in events + held[rng.random() < 0.2 :]:
        status = event[:2]
        track += rng.choice(WAITS) + (event[2:] if status == running else event)
        running = status if status < "F0" else running
    return track


def test_the_events_are_those_that_mido_reads():
    rng = random.Random(0)
    for _ in range(300):
        track = random_track(rng, METAS)  # mido loses its running status at a sysex
        (expected,) = mido.MidiFile(file=io.BytesIO(midi_bytes(track))).tracks
        events = read_tracks([bytes.fromhex(track + END)], in_sequence=False)
        assert np.diff(events["tick"], prepend=0).tolist() == [own.time for own in expected]
        for event, own in zip(events, expected, strict=True):
            sent = own.bytes()[: 2 if own.is_meta else 3]
            if own.type == "note_on" and not own.velocity:
                sent[0] -= 0x10
            assert [event["status"], event["data1"], event["data2"]][: len(sent)] == sent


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
