import random
import shutil
import signal
import time
from pathlib import Path

import mido
import msgspec
import numpy as np
import pytest

from sideman.models.errors import SidemanError
from sideman.models.music.timeline import Metre
from sideman.realtime.engine import commands
from sideman.realtime.engine.events import Answered, BeatHeard, ChordHeard
from sideman.realtime.engine.opening import Opening
from sideman.realtime.engine.output.sinks import Sinks
from sideman.realtime.engine.responder import Responder
from sideman.realtime.midi_file.files import read_performance
from sideman.realtime.takes import growing_file
from sideman.realtime.takes.growing_file import GrowingFile, GrowingTrack
from sideman.realtime.takes.header import FORMAT, StoredOpening, TakeHeader
from sideman.realtime.takes.recorder import Recorder, new_take_path
from sideman.realtime.takes.take import read_take
from sideman.tools.harness.processes import eventually
from sideman.tools.synthetic.comping import comping
from sideman.trained.catalogue import find_style
from tests.cli import json_lines, sideman
from tests.live import CUE, quick_cadence
from tests.music import tune
from tests.rehearsal import START_S, Rehearsal, models

FIXTURE = Path(__file__).parents[2] / "fixtures" / "take-1.mid"


def part(path, name):
    """A track's notes as another program reads them: onset, release, pitch and velocity."""
    file = mido.MidiFile(path)
    tempi = [event if event.type == "set_tempo" else rest(event) for event in file.tracks[0]]
    file.tracks = [tempi, *(track for track in file.tracks if track.name == name)]
    notes, sounding, time_s = [], {}, 0.0
    for event in file:
        time_s += event.time
        if event.type == "note_on" and event.velocity:
            notes.append(
                sounding.setdefault(event.note, [time_s, None, event.note, event.velocity])
            )
        elif event.type in ("note_on", "note_off") and event.note in sounding:
            sounding.pop(event.note)[1] = time_s
    return np.array(notes).reshape(-1, 4)


def rest(event):
    return mido.MetaMessage("text", time=event.time)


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
    recorded = part(take, "Sideman")
    assert len(recorded) >= 4
    assert part(tmp_path / "again.mid", "Sideman") == pytest.approx(recorded, abs=0.001)
    keys, player, *_ = mido.MidiFile(take).tracks
    signatures = [event.key for event in keys if event.type == "key_signature"]
    assert (signatures[0], signatures[-1]) == ("Em", "Bb")
    assert not [event for event in player if event.type == "control_change"]


def test_a_killed_server_leaves_a_whole_file_with_the_keys_that_were_down(serve, home):
    served = serve("--record")
    (path,) = (home / "takes").glob("*.mid")
    served.command("note", pitch=60)
    eventually(lambda: b"\x90\x3c\x50" in path.read_bytes())
    served.stop(signal.SIGKILL)
    assert part(path, "Player")[:, 2].tolist() == [60]
    assert read_take(path).entries[0][1] == (0x90, 60, 80)


def test_a_growing_file_is_whole_after_every_flush(tmp_path):
    (path := tmp_path / "take.mid").touch()
    tracks, counts, pick = [GrowingTrack(), GrowingTrack()], [0, 0], random.Random(0).choice
    file, tick = GrowingFile(path, tracks, 960), 0
    for _ in range(40):
        for number in (0, 1):
            for _ in range(pick([0, 1, 600])):
                tick += pick([30, 200])
                tracks[number].add(tick, bytes((0x80, 60 + number, 0)))
                tracks[number].add(tick, bytes((0x90, 60 + number, 80)))
                counts[number] += 1
        file.flush(tick + 9)
        assert len(read_performance(path).notes) == sum(counts)
    padded = path.stat().st_size
    path.write_bytes(file.close(tick + 2**29))  # three days later
    assert path.stat().st_size < padded
    read = mido.MidiFile(path).tracks
    assert [sum(event.type == "note_on" for event in track) for track in read] == counts


def test_a_take_of_format_1_opens_whole():
    take = read_take(FIXTURE)
    opening, entries = take.opening, [entry for _, entry in take.entries]
    assert (opening.seed, opening.controls.length_beats) == (7, 4)
    assert commands.LockKey("Bb major") in entries and (0xF8,) in entries
    assert sum(entry == (0x90, 64, 80) for entry in entries) == 1
    assert len(part(FIXTURE, "Player")) == 3 and len(part(FIXTURE, "Sideman"))


def test_a_take_of_format_2_opens_whole():
    take = read_take(path := FIXTURE.with_name("take-2.mid"))
    opening, (phrase,) = take.opening, take.opening.phrases
    assert (opening.seed, opening.key, opening.locked) == (7, "D dorian", True)
    assert (opening.pedals, len(phrase.notes), str(phrase.scale)) == (
        ((0xB0, 64, 127),),
        8,
        "D dorian",
    )
    onsets_s = [
        time_s for time_s, entry in take.entries if isinstance(entry, tuple) and entry[0] == 0x90
    ]
    assert np.array(onsets_s) - take.start_s == pytest.approx(np.arange(8) / 2 - 1.25, abs=0.001)
    assert commands.SetControls({"accompany": "answers"}) in [entry for _, entry in take.entries]
    assert all(len(part(path, name)) for name in ("Player", "Sideman", "Bass", "Chords"))


@pytest.mark.parametrize(
    ("spoil", "sentence"),
    [
        (lambda content: content.replace(b'"format":1', b'"format":9'), "newer Sideman"),
        (lambda content: content.replace(b"lock_key", b"lock_kex"), "damaged or edited"),
        (lambda content: content.replace(b"Player", b"Played"), "damaged or edited"),
        (lambda content: content[:-40], "damaged or edited"),
    ],
)
def test_a_take_that_cannot_be_replayed_is_refused(tmp_path, spoil, sentence):
    (path := tmp_path / "take.mid").write_bytes(spoil(FIXTURE.read_bytes()))
    with pytest.raises(SidemanError, match=sentence):
        read_take(path)


@pytest.fixture
def recorded(serve, home, tmp_path, monkeypatch):
    """A take that begins in a running loop, with a style that was given by a relative path."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(find_style("irish"), "mine.safetensors")
    served = serve("--style", "mine.safetensors")
    served.command("set", controls={"loop": True, "pulse": "fixed", "tempo_bpm": 400})
    served.command("set", controls={"length_beats": 4, "beats_per_bar": 4, "cue": "manual"})
    for pitch in (62, 66, 69, 74):
        served.command("note", pitch=pitch)
        time.sleep(0.15)
        served.command("note", pitch=pitch, velocity=0)
    served.command("cue")
    served.wait_for("cue", cause="loop")
    served.command("record")
    assert not served.wait_for("answer_end")["interrupted"]
    served.wait_for("cue", cause="loop")
    served.command("cue")
    served.wait_for("cue", cause="command")
    served.wait_for("answer_end", interrupted=False)
    served.stop()
    monkeypatch.chdir(home)
    return home / "takes" / served.wait_for("take")["file"]


def test_recording_keeps_the_loop_and_the_phrase_and_replay_says_what_has_changed(
    recorded, tmp_path
):
    def replay(take, *flags):
        result = sideman("replay", take, "-o", again, *flags)
        assert result.returncode == 0, result.stderr
        return part(again, "Sideman"), result.stderr

    again, heard = tmp_path / "again.mid", part(recorded, "Sideman")
    notes, said = replay(recorded)
    assert notes == pytest.approx(heard, abs=0.001) and "differ" not in said

    file = mido.MidiFile(recorded)
    file.tracks = [track for track in file.tracks if track.name != "Sideman"]
    file.save(cut := tmp_path / "cut.mid")
    assert replay(cut)[0] == pytest.approx(heard, abs=0.001)

    (config := tmp_path / "other.toml").write_text("[input]\nchannels = [2]")
    assert not len(replay(recorded, "--config", config)[0])

    shutil.copy(find_style("jazz"), tmp_path / "mine.safetensors")
    assert "These answers differ from the take's" in replay(recorded)[1]


def test_a_take_that_cannot_be_written_leaves_no_empty_file(tmp_path, monkeypatch):
    def fail(path, _):
        raise SidemanError(f"Cannot write {path}: No space left on device.")

    monkeypatch.setattr(growing_file, "write_whole", fail)
    header, errors = TakeHeader(FORMAT, StoredOpening.of(Opening(1))), []
    path = new_take_path(tmp_path)
    Recorder(
        path, header, b"", [], lambda: 0.0, lambda _, error: errors.append(error)
    ).thread.join()
    assert "No space" in str(errors[0]) and not list(tmp_path.iterdir())


def test_a_song_after_a_silence_replays_from_its_stored_opening():
    live = Rehearsal().play(tune("D major")).wait(40).obey(commands.LockKey("E dorian"))
    live.send("B0 40 7F").wait(40).play(tune("D major")).wait(30)
    opening = live.openings[-1]
    assert len(live.openings) == 2 and len(opening.phrases) == len(opening.pedals) == 1
    written = msgspec.json.encode(StoredOpening.of(opening))
    stored, told = msgspec.json.decode(written, type=StoredOpening).for_engine(), []
    responder = Responder(stored, models(), Sinks(publish=told.append))
    for time_s, entry in live.entries:
        if time_s >= opening.time_s:
            responder.take(time_s, entry)
    responder.advance(live.now_s)
    assert [event for event in told if isinstance(event, Answered)] == [
        own for own in live.told(Answered) if own.number == 2
    ]
    assert live.answers[1].key == "E minor"


def test_a_take_of_a_waltz_has_its_downbeats_on_its_bar_lines_and_replays_exactly(tmp_path):
    waltz = comping(
        "a take",
        texture="oom-pah",
        metre=Metre(3),
        tempo_bpm=150,
        bars=16,
        upbeat_beats=1,
        hands="both",
        drift=0.05,
    )
    live = Rehearsal().wait(1.3).play(waltz.performance).wait(30)
    heard = [(own.time_s, own) for own in live.events if isinstance(own, BeatHeard | ChordHeard)]
    happenings = sorted([*live.entries, *live.orders, *heard], key=lambda own: own[0])
    header = TakeHeader(FORMAT, StoredOpening.of(live.opening), start_s=START_S)
    recorder = Recorder(
        path := new_take_path(tmp_path), header, b"", happenings, lambda: START_S, lambda *_: None
    )
    recorder.end(live.now_s)
    recorder.thread.join()

    file, bar_lines, tick, bar_ticks = mido.MidiFile(path), [0], 0, None
    for event in file.tracks[0]:
        tick += event.time
        while bar_ticks and bar_lines[-1] + bar_ticks <= tick:
            bar_lines.append(bar_lines[-1] + bar_ticks)
        if event.type == "time_signature":
            bar_ticks = 4 * file.ticks_per_beat * event.numerator // event.denominator
    tracks = {track.name: track for track in file.tracks}
    ticks = np.cumsum([event.time for event in tracks["Player"]])
    onsets = ticks[[event.type == "note_on" for event in tracks["Player"]]]
    notes = waltz.performance.notes
    assert part(path, "Player")[:, 0] == pytest.approx(notes["onset_s"] + 1.3, abs=0.001)
    downbeats = onsets[abs(notes["onset_s"][:, None] - np.array(waltz.bar_lines_s)).min(1) < 0.04]
    assert len(downbeats) > 16
    assert abs(downbeats[:, None] - np.array(bar_lines)).min(1).max() < file.ticks_per_beat / 5
    channels = [
        {own.channel for own in tracks[name] if not own.is_meta} for name in ("Player", "Sideman")
    ]
    assert channels[1] and not channels[0] & channels[1]
    assert any(event.type == "marker" for event in file.tracks[0])
    assert read_take(path).entries == live.entries


def test_a_take_that_another_program_has_open_is_still_finished(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Access is denied")

    (path := tmp_path / "take.mid").write_bytes(b"with room to spare")
    monkeypatch.setattr(Path, "replace", refuse)
    growing_file.replace_take(path, b"finished")
    assert path.read_bytes() == b"finished"
