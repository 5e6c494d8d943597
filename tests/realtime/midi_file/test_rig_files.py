"""What real keyboards and rigs leave in a file is read as it is heard live."""

from pathlib import Path

import mido
import numpy as np
import pytest

from sideman.models.errors import SidemanError
from sideman.realtime.midi_file.files import read_performance, read_with_beats, read_with_tempo
from tests.rigs import ONSETS_S, RIGS, TUNE, at_start, changed, dealt, drums, notes

TAKE = Path(__file__).parents[2] / "fixtures" / "take-1.mid"
PITCHES = [message[1] for _, message in TUNE if message[2]]


@pytest.fixture
def read(tmp_path):
    def read(tracks, **options):
        file = mido.MidiFile(ticks_per_beat=500)  # a tick is a millisecond
        for name, timed in tracks.items():
            in_order = sorted(timed, key=lambda own: own[0])
            waits = np.diff([round(1000 * time_s) for time_s, _ in in_order], prepend=0).tolist()
            messages = [message for _, message in in_order]
            file.add_track(name).extend(map(mido.Message.from_bytes, messages, waits))
        file.save(tmp_path / "rig.mid")
        return read_performance(tmp_path / "rig.mid", **options)

    return read


@pytest.mark.parametrize("rig", RIGS)
def test_every_rig_is_read_as_one_part_with_its_tune(read, rig):
    performance = read({"Keys": RIGS[rig]})
    assert performance.notes["pitch"].tolist() == PITCHES
    assert performance.notes["onset_s"] == pytest.approx(ONSETS_S, abs=1e-3)
    assert performance.part_names == ("Keys",)


def test_a_track_and_its_copies_are_one_part(read):
    copies = {
        "Early": changed(1),
        "Tune": changed(later_s=0.002),
        "Late": changed(2, later_s=0.004),
    }
    assert read(copies).notes["pitch"].tolist() == PITCHES


def test_a_tune_stays_whole_where_the_piano_plays_it_too(read):
    performance = read({"Piano": TUNE + changed(semitones=-24), "Voice": changed(channel=1)})
    assert performance.notes["pitch"][performance.notes["part"] == 1].tolist() == PITCHES


def test_pianissimo_and_quick_notes_stay(read):
    assert len(read({"": notes([0], 60, velocity=3) + notes([1], 62, length_s=0.01)}).notes) == 2


def test_voices_and_instruments_on_one_track_stay_apart(read):
    choir = [own for voice in range(4) for own in changed(voice, semitones=-5 * voice)]
    assert len(read({"Choir": choir}).part_names) == 4
    assert len(read({"Duo": at_start("C128") + dealt(lambda n, _: n % 2)}).part_names) == 2


def test_a_band_that_strikes_in_order_of_channel_is_no_mpe_zone(read):
    band = [own for channel in range(10) for own in notes([0, 1], 50 + channel, channel=channel)]
    assert 59 not in read({"Band": band}).notes["pitch"]


def test_an_mpe_zones_damper_holds_its_part(read):
    assert read({"": RIGS["MPE zone"] + at_start("B0407F")}).pedals.tolist() == [(0, 0xB0, 64, 127)]


@pytest.mark.parametrize(
    ("name", "is_kit"),
    [
        *[(name, True) for name in ("Drums", "10 - DRUM KIT ", "Percussion 2", "Schlagzeug")],
        *[(name, False) for name in ("Steel Drums", "Little Drummer Boy", "Percussive Organ")],
    ],
)
def test_a_track_that_is_named_as_a_kit_is_left_out(read, name, is_kit):
    assert (name not in read({"Tune": TUNE, name: drums(15)}).part_names) == is_kit


def test_channels_can_be_picked(read):
    assert read({"A": TUNE, "B": changed(4, semitones=7)}, channels=(5,)).part_names == ("B",)


def test_a_take_is_read_as_its_player_alone():
    assert set(read_performance(TAKE, player_only=False).part_names) == {"Player", "Sideman"}
    for performance in (read_performance(TAKE), read_with_tempo(TAKE)[0], read_with_beats(TAKE)[0]):
        assert set(performance.part_names) == {"Player"}


def test_tracks_that_are_only_named_as_a_takes_are_all_read(read):
    assert len(read({"Player": TUNE, "Sideman": changed(1, semitones=7)}).part_names) == 2


def test_a_take_without_its_player_is_refused(tmp_path):
    (tmp_path / "take.mid").write_bytes(TAKE.read_bytes().replace(b"\x06Player", b"\x06Pianos"))
    with pytest.raises(SidemanError, match="no track named Player"):
        read_performance(tmp_path / "take.mid")
