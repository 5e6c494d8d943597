"""Bars, tempi and markers, read from a file and written to one."""

import mido
import numpy as np
import pytest

from sideman.models.errors import SidemanError
from sideman.models.music.beat_map import BeatMap
from sideman.models.music.performance import Performance
from sideman.models.music.timeline import Beat, Metre
from sideman.realtime.midi_file.files import read_with_beats, write_performance
from tests.music import play, together
from tests.smf import midi_bytes

FOUR_SECONDS = "00 903C50 8600 3C00"


def signature(wait, written):
    upper, lower = map(int, written.split("/"))
    return f"{wait} FF5804 {upper:02X} {lower.bit_length() - 1:02X} 1808"


def counted(beats):
    return [(round(time_s, 4), place, str(metre)) for time_s, place, metre in beats]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "piece.mid"


@pytest.mark.parametrize(
    ("track", "expected"),
    [
        (signature("00", "3/4"), [(0, 1, "3/4"), (0.5, 2, "3/4"), (1, 3, "3/4"), (1.5, 1, "3/4")]),
        (signature("00", "6/8"), [(0, 1, "6/8"), (0.75, 2, "6/8"), (1.5, 1, "6/8")]),
        (signature("00", "1/4") + signature("60", "3/4"), [(0, 3, "3/4"), (0.5, 1, "3/4")]),
        (signature("00", "3/4") + signature("60", "3/4"), [(0, 3, "3/4"), (0.5, 1, "3/4")]),
        (signature("00", "1/8") + signature("30", "6/8"), [(0.25, 1, "6/8"), (1, 2, "6/8")]),
        (
            signature("00", "2/4") + signature("8300", "3/4") + "00 FF51030F4240",
            [
                (0, 1, "2/4"),
                (0.5, 2, "2/4"),
                (1, 1, "2/4"),
                (1.5, 2, "2/4"),
                (2, 1, "3/4"),
                (3, 2, "3/4"),
            ],
        ),
    ],
)
def test_a_file_gives_its_own_beats(path, track, expected):
    path.write_bytes(midi_bytes(track, FOUR_SECONDS))
    piece = read_with_beats(path)
    assert counted(piece.beats)[: len(expected)] == expected
    assert piece.beats.times_s[-1] >= piece.performance.end_s
    assert piece.declares_metre and piece.declares_tempo == ("FF51" in track)


@pytest.mark.parametrize("track", ["", "00 FF5804 00021808", "00 FF5804 04FF1808"])
def test_a_file_that_declares_nothing_usable_is_in_four_at_120(path, track):
    path.write_bytes(midi_bytes(track))
    piece = read_with_beats(path)
    assert counted(piece.beats) == [(0, 1, "4/4"), (0.5, 2, "4/4")]
    assert not piece.declares_metre and not piece.declares_tempo


def test_a_file_of_endless_beats_is_refused(path):
    path.write_bytes(midi_bytes("00 FF5103000001 00 903C50 FFFFFF7F 3C00", division=1))
    with pytest.raises(SidemanError, match="limit of 1,000,000 beats"):
        read_with_beats(path)


@pytest.mark.parametrize("start_s", [0.0, 0.2, 0.61, 5.3, -1.0])
@pytest.mark.parametrize("first_place", [1, 2])
@pytest.mark.parametrize("metres", [("3/4", "4/4"), ("6/8", "9/8")])
def test_written_bars_are_read_back_and_the_notes_keep_their_times(
    path, start_s, first_place, metres
):
    bars = [Metre.parse(metre) for metre in metres for _ in range(3)]
    places = [(place + 1, metre) for metre in bars for place in range(metre.beats)][
        first_place - 1 :
    ]
    times_s = start_s + np.cumsum([0, *np.linspace(0.6, 0.4, len(places) - 1)])
    beats = BeatMap.of(Beat(s, *own) for s, own in zip(times_s, places, strict=True))
    played = play("C4 D4 E4 F4 " * 8, beat_s=0.53, start_s=0.07)
    write_performance(path, played, beats=beats)
    piece = read_with_beats(path)
    assert piece.performance.notes["onset_s"] == pytest.approx(played.notes["onset_s"], abs=4e-4)
    for time_s, place, metre in beats:
        if time_s >= 0:
            read = min(piece.beats, key=lambda own: abs(own.time_s - time_s))
            assert read == (pytest.approx(time_s, abs=1e-4), place, metre)


def test_another_program_sees_the_upbeat_the_markers_and_each_parts_sound(path):
    beats = BeatMap.of(Beat(0.5 * n, (n + 2) % 3 + 1, Metre(3)) for n in range(7))
    notes = together(play("G4 C5"), play("C2", part=1)).notes
    parts = Performance(notes, part_names=("Sideman", "Basse à cordes"))
    write_performance(
        path, parts, beats=beats, markers=[(0.5, "F♯m")], channels=(3, 5), programs=(0, 33)
    )
    file = mido.MidiFile(path, charset="utf-8")
    first, line, bass = file.tracks
    signatures = [(own.time, own.numerator) for own in first if own.type == "time_signature"]
    assert signatures == [(0, 1), (960, 3)]
    assert [own.tempo for own in first if own.type == "set_tempo"] == [500_000]
    assert [(own.time, own.text) for own in first if own.type == "marker"] == [(0, "F♯m")]
    assert (line.name, bass.name) == parts.part_names
    assert [{own.channel for own in track if not own.is_meta} for track in (line, bass)] == [
        {2},
        {4},
    ]
    assert [(own.channel, own.program) for own in file if own.type == "program_change"] == [(4, 32)]
