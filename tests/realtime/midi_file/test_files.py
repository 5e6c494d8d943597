import struct
import tracemalloc

import mido
import numpy as np
import pytest

from sideman.models.errors import SidemanError
from sideman.realtime.midi_file.files import read_performance, read_with_tempo, write_performance
from sideman.realtime.midi_file.track import MAX_FILE_BYTES, MAX_NOTES, MAX_TRACKS
from tests.music import cadence, damper, play, saved, together, tune
from tests.smf import C_THEN_E, chunk, midi_bytes

C_AND_E = [(0.0, 0.5, 60), (0.5, 1.0, 64)]
PLAIN = midi_bytes(C_THEN_E)
GS_RESET = "00 F00A 41104212 40007F00 41F7"
XG_RESET = "00 F008 43104C 00007E00 F7"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "Étude no 1.MID"


@pytest.fixture
def read(path):
    def read(content):
        path.write_bytes(content)
        return read_performance(path)

    return read


def heard(performance):
    rows = performance.notes[["onset_s", "release_s", "pitch"]].tolist()
    return [(round(onset, 6), round(release, 6), pitch) for onset, release, pitch in rows]


def riff(content):
    def little(name, body):
        return name + struct.pack("<L", len(body)) + body + bytes(len(body) % 2)

    return little(b"RIFF", b"RMID" + little(b"data", content) + little(b"LIST", b"INFO"))


def with_track_length(length, content=PLAIN):
    return content[:18] + struct.pack(">L", length) + content[22:]


SAME_MUSIC = {
    "type 0": midi_bytes(C_THEN_E, file_type=0),
    "type 1": midi_bytes("00 903C50 60 803C00", "60 914050 60 814000"),
    "type 2": midi_bytes("00 903C50 60 803C00", "00 904050 60 804000", file_type=2),
    "type 2, each with its tempo": midi_bytes(
        "00 FF51030F4240 00 903C50 30 803C00", "00 904050 60 804000", file_type=2
    ),
    "tempo change": midi_bytes("60 FF51030F4240", "00 903C50 60 3C00 00 4050 30 4000"),
    "tempos that share a tick": midi_bytes("00 FF5103 0F4240" * 40 + "00 FF5103 07A120", C_THEN_E),
    "short and zero tempos": midi_bytes("00 FF5102 0F42 00 FF5103 000000" + C_THEN_E),
    "SMPTE": midi_bytes("00 FF51030F4240" + C_THEN_E, division=0xE808),
    "RIFF": riff(PLAIN),
    "MacBinary": bytes(128) + PLAIN + bytes(77),
    "long header": chunk(b"MThd", PLAIN[8:14] + bytes(2)) + PLAIN[14:],
    "unknown chunks": PLAIN[:14] + chunk(b"Junk", b"MTrk") + PLAIN[14:] + chunk(b"XFIH", b"?"),
    "padding": PLAIN + b"\x1a" * 99,
    "no count of tracks": PLAIN[:10] + bytes(2) + PLAIN[12:],
    "releases of velocity 0": midi_bytes("00 903C50 60 3C00 00 4050 60 4000"),
    "running status past a sysex": midi_bytes("00 903C50 60 3C00 00 F0027EF7 00 4050 60 4000"),
    "running status past a sysex and a meta": midi_bytes(
        "00 903C50 60 3C00 00 F0027EF7 00 FF0100 00 4050 60 4000"
    ),
    "sysex in two packets": midi_bytes("00 F0024312 00 F7030102F7" + C_THEN_E),
    "escaped clock": midi_bytes("00 903C50 30 F701F8 30 803C00 00 904050 60 804000"),
    "impossible key signature": midi_bytes("00 FF59020800" + C_THEN_E),
    "odd metas": midi_bytes("00 FF5800 00 FF5900 00 FF0000 00 FF6003010203" + C_THEN_E),
    "lyrics": midi_bytes("00 FF05026C61" + C_THEN_E),
    "velocity over 127": midi_bytes("00 903CC8 60 803C00 00 904050 60 804000"),
    "program change under a note": midi_bytes(
        "00 C07F 00 903C50 30 C005 30 803C00" + C_THEN_E[20:]
    ),
    "stray release": midi_bytes("00 803C00" + C_THEN_E),
    "last note has no release": midi_bytes("00 903C50 60 803C00 00 904050", end="60 FF2F00"),
    "all notes off": midi_bytes("00 903C50 60 B07B00 00 904050 60 804000", end="7F FF2F00"),
    "no end of track": midi_bytes(C_THEN_E, end=""),
    "length left at 0": with_track_length(0, midi_bytes(C_THEN_E, end="00 90")),
    "length left stale": with_track_length(8, midi_bytes(C_THEN_E, end="")),
    "length left at its most": with_track_length(0xFFFFFFFF),
    "drums": midi_bytes("00 992A64 00 B9407F 10 892A00" + "00 992A64 00 2A00", C_THEN_E),
    "drums with no releases": midi_bytes("00 992A64 00 2A64" + C_THEN_E),
    "GM2 drums": midi_bytes("00 B10078 00 C100 00 912A64 00 2A00" + C_THEN_E),
    "XG drums": midi_bytes(XG_RESET, "00 B1007F 00 C100 00 912A64 60 2A00", C_THEN_E),
    "XG drum part": midi_bytes("00 F008 43104C 08010702 F7", "00 912A64 60 2A00", C_THEN_E),
    "GS drum part": midi_bytes("00 F00A 41104212 401A1502 0FF7", "00 9A2A64 60 2A00", C_THEN_E),
    "GS melodic bank 127": midi_bytes(GS_RESET, "00 B0007F 00 C000" + C_THEN_E),
    "GS notes on channel 10": midi_bytes(
        "00 F00A 41104212 40101500 1BF7 00 993C50 60 3C00 00 4050 60 4000"
    ),
    "drums for a while": midi_bytes(
        "00 903C50 10 B00078 00 C000 00 902A64 10 2A00 10 B00079 00 C000 30 803C00" + C_THEN_E[20:]
    ),
    "bank never taken up": midi_bytes("00 B0007F" + C_THEN_E),
}


@pytest.mark.parametrize("form", SAME_MUSIC)
def test_every_form_of_file_gives_the_same_notes(read, form):
    performance = read(SAME_MUSIC[form])
    assert heard(performance) == C_AND_E
    assert performance.notes["velocity"].max() <= 127
    assert len(performance.pedals) == 0


@pytest.mark.parametrize("tracks", [(), ("",), ("00 992A64 60 892A00",), ("00 B0407F",)])
def test_a_file_with_no_pitched_notes_is_no_error(read, tracks):
    assert len(read(midi_bytes(*tracks)).messages()) == 0


def test_a_missing_release_does_not_stretch_the_later_notes(read):
    performance = read(midi_bytes("00 903C50 60 3C50 30 3C00 30 3C50 30 3C00"))
    assert heard(performance) == [(0.0, 0.5, 60), (0.5, 0.75, 60), (1.0, 1.25, 60)]


def test_overlapping_strokes_of_a_key_end_in_order(read):
    performance = read(midi_bytes("00 903C50 60 3C50 60 3C00 60 3C00"))
    assert heard(performance) == [(0.0, 1.0, 60), (0.5, 1.5, 60)]


def test_a_pedal_holds_every_track_on_its_channel_and_port(read):
    on_channel_2, on_port_2, bass = "00 913750 60 3700", "00 FF210101 00 904850", "00 903050"
    pedal = "00 B0407F 00 0764 60 4000"
    performance = read(midi_bytes(C_THEN_E, on_channel_2, on_port_2, bass, pedal))
    assert performance.pedals.tolist() == [
        (0.0, 0xB0, 64, 127),
        (0.0, 0xB3, 64, 127),
        (0.5, 0xB0, 64, 0),
        (0.5, 0xB3, 64, 0),
    ]


def test_a_name_that_is_not_utf8_keeps_its_other_letters(read):
    name = "Flûte".encode("latin-1").hex()
    performance = read(midi_bytes(f"00 FF0305{name} {C_THEN_E}"))
    assert performance.part_names == ("Fl\N{REPLACEMENT CHARACTER}te",)


@pytest.mark.parametrize("waits", [0, 9, 16])
def test_late_notes_keep_their_exact_times(read, waits):
    """Sixteen of the longest waits carry a 32-bit count of ticks right round."""
    wait = 0x0FFFFFFF
    track = "FFFFFF7F B00764" * (waits + 1) + "01 903C50 01 3C00"
    (note,) = read(midi_bytes(track, division=32_000)).notes
    assert note["onset_s"] == pytest.approx(((waits + 1) * wait + 1) / 64_000, rel=1e-14)
    assert note["release_s"] - note["onset_s"] == pytest.approx(1 / 64_000, rel=1e-4)


def test_drop_frame_time_runs_a_thousandth_slow(read):
    assert read(midi_bytes("00 903C50 78 3C00", division=0xE304)).end_s == pytest.approx(1.001)


@pytest.mark.parametrize(("division", "wait"), [(96, "60"), (0xE808, "8140")])
def test_beats_follow_the_tempo_map(path, division, wait):
    path.write_bytes(midi_bytes(f"00 903C50 60 FF51030F4240 {wait} 803C00", division=division))
    performance, tempo_map = read_with_tempo(path)
    assert performance.end_s == 1.5
    assert tempo_map.beats_at([0.25, 0.5, 1.5, 3.5]).tolist() == [0.5, 1, 2, 4]


REFUSED = {
    "it is empty": b"",
    "not a MIDI file": b"ID3" + bytes(2000),
    "cut short in its header": PLAIN[:12],
    "header is damaged": midi_bytes(C_THEN_E, division=0),
    "cut short in track 1": PLAIN[:-6],
    "after 1 of 2 tracks": midi_bytes(C_THEN_E, "")[: len(PLAIN)],
    "length of track 1 is damaged": with_track_length(999, midi_bytes(C_THEN_E, C_THEN_E)),
    "one of its tracks is damaged": midi_bytes("00 3C50" + C_THEN_E),
    "tracks is damaged": midi_bytes("00 FF01 FFFFFFFF7F" + C_THEN_E),
    "is damaged": midi_bytes(C_THEN_E + "FF" * 20_000),
    "limit of 24 hours": midi_bytes("00 903C50 FFFFFF7F 803C00", division=480),
    "limit of 2,000 tracks": midi_bytes(*[""] * (MAX_TRACKS + 1)),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_by_name_and_cause_in_little_memory(read, cause):
    tracemalloc.start()
    try:
        with pytest.raises(SidemanError, match=f"Étude no 1.MID: .*{cause}"):
            read(REFUSED[cause])
        assert tracemalloc.get_traced_memory()[1] < 2**23
    finally:
        tracemalloc.stop()


def test_no_cut_is_mistaken_for_the_whole_file(read):
    whole = midi_bytes("00 FF51030F4240", C_THEN_E, C_THEN_E)
    for length in range(len(whole)):
        with pytest.raises(SidemanError):
            read(whole[:length])


def test_missing_and_oversized_files_are_refused(path, read):
    with pytest.raises(SidemanError, match="No such file"):
        read_performance(path)
    with pytest.raises(SidemanError, match="limit of 32 MB"):
        read(PLAIN + bytes(MAX_FILE_BYTES))
    with pytest.raises(SidemanError, match="limit of 2,000,000 notes"):
        read(midi_bytes("00 903C00" + "003C50003C00" * (MAX_NOTES + 1)))


def test_ten_hours_at_twenty_notes_a_second_are_read(read):
    performance = read(midi_bytes("00 903C00" + "003C50303C00" * 720_000, division=480))
    assert len(performance.notes) == 720_000
    assert performance.end_s == 36_000


def test_what_is_written_is_read_back(path):
    parts = [play("C4 C4 E4+G4:2 A4:0", part=part, start_s=part, legato=1) for part in range(11)]
    written = together(*parts, damper(0.25, 1.75))
    read = read_performance(saved(path, written))
    assert sorted(read.notes.tolist()) == sorted(written.notes.tolist())
    assert read.pedals.tolist() == written.pedals.tolist()


def test_another_program_hears_what_is_written_at_its_tempo(path):
    written = together(tune("F# minor", beat_s=0.61), cadence("F# minor", beat_s=0.61, part=9))
    write_performance(path, written, period_s=0.61)
    messages = list(mido.MidiFile(path))
    times_s = np.cumsum([message.time for message in messages])
    is_onset = [message.type == "note_on" and message.velocity > 0 for message in messages]
    assert times_s[is_onset] == pytest.approx(written.notes["onset_s"], abs=4e-4)
    assert {message.channel for message in messages if message.type == "note_on"} == {0, 10}
    assert [message.tempo for message in messages if message.type == "set_tempo"] == [610_000]


def test_silence_can_be_written(path):
    assert len(read_performance(saved(path, play(""))).notes) == 0
