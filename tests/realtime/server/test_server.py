"""The server inside another asyncio program."""

import asyncio
import errno
import os
import tomllib
from importlib.resources import files

import msgspec
import pytest

from sideman.realtime.config.settings import Settings
from sideman.realtime.config.toml_file import read_toml
from sideman.realtime.engine import commands, events
from sideman.realtime.engine.time.sources import TimeSources
from sideman.realtime.midi_file.files import read_performance
from sideman.realtime.server.demo import demo
from sideman.tools.harness.processes import eventually, hung_notes
from tests.audience import play_and_cue, serving
from tests.live import falls_silent
from tests.rehearsal import Rehearsal


def fail(*_):
    raise ZeroDivisionError


async def test_an_internal_error_silences_the_synth_and_the_show_goes_on(
    jack, instrument, monkeypatch
):
    synth = instrument("Synth")
    slow = {"pulse": "fixed", "tempo_bpm": 20, "on_beat": False, "length_beats": 32}
    async with serving(midi={"api": "jack"}, controls=slow) as (server, audience):
        play_and_cue(server)
        await asyncio.to_thread(eventually, lambda: hung_notes(synth.heard))
        monkeypatch.setattr(TimeSources, "tap", fail)
        server.submit(commands.Tap())
        await audience.sees(events.Warned, lambda told: "ZeroDivisionError" in told.message)
        assert falls_silent(synth)
        play_and_cue(server)
        await audience.sees(events.Answered)
        for _ in range(5):
            server.submit(commands.Tap())
        with pytest.raises(ZeroDivisionError):
            await server.wait()
    assert falls_silent(synth)


async def test_what_was_learned_of_the_player_is_saved_as_a_style_that_can_be_picked():
    async with serving() as (server, audience):
        play_and_cue(server)
        server.submit(commands.SaveStyle("Mine"))
        await audience.sees(events.Status, lambda status: "Mine" in status.styles)
        server.submit(commands.SetControls({"style": "Mine"}))
        server.submit(commands.Cue())
        await audience.sees(events.Answered, lambda answer: answer.style == "Mine")


async def test_a_command_that_cannot_be_done_is_a_warning(home, monkeypatch):
    monkeypatch.chdir(home)
    (home / "stray").write_bytes(
        (files("sideman.trained") / "styles/default.safetensors").read_bytes()
    )
    (home / "takes").touch()
    async with serving() as (server, audience):
        for command, warning in [
            (commands.SetControls({"style": "stray"}), "There is no style 'stray'; choose from"),
            (commands.LoadPreset("nowhere"), "There is no preset 'nowhere'; choose from"),
            (commands.SavePreset("voicelive"), "The preset 'voicelive' is Sideman's own"),
            (commands.SaveStyle("Default"), "There is already a style 'default'"),
            (commands.Record(), "Cannot record into"),
        ]:
            server.submit(command)
            assert (await audience.sees(events.Warned)).message.startswith(warning)


async def test_takes_begun_in_one_second_overwrite_nothing(home):
    async with serving() as (server, audience):
        for pitch in (60, 61, 62):
            server.submit(commands.Record())
            await audience.sees(events.Status, lambda status: status.recording)
            server.submit(commands.PlayNote(pitch))
            server.submit(commands.Record())
            take = await audience.sees(events.TakeSaved)
            assert read_performance(home / "takes" / take.file).notes["pitch"].tolist() == [pitch]
    assert len(list((home / "takes").iterdir())) == 3


async def test_a_full_disk_ends_the_take_and_keeps_what_it_had(home, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    async with serving(recording={"enabled": True}) as (server, audience):
        (path,) = (home / "takes").glob("*.mid")
        server.submit(commands.PlayNote(60))
        await asyncio.to_thread(eventually, lambda: b"\x90\x3c\x50" in path.read_bytes())
        monkeypatch.setattr(os, "fsync", full)
        for _ in range(500):  # more than the room that was set aside
            server.submit(commands.SetControls({"style": "default"}))
        assert "No space left" in (await audience.sees(events.Warned)).message
        await audience.sees(events.Status, lambda status: not status.recording)
    assert read_performance(path).notes["pitch"].tolist() == [60]
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("is_demo", [True, False])
async def test_panic_stops_the_demo_and_a_file(is_demo):
    async with serving() as (server, audience):
        server.submit(commands.Demo()) if is_demo else server.play(demo())
        await audience.sees(events.NotePlayed)
        server.submit(commands.Panic())
        await audience.sees(events.Panicked)
        await audience.sees(events.Status, lambda status: not status.playing)


async def test_the_demo_keeps_a_locked_key_and_says_so():
    async with serving() as (server, audience):
        server.submit(commands.LockKey("G minor"))
        server.submit(commands.Demo())
        assert "G minor" in (await audience.sees(events.Notice)).message
        await audience.sees(events.NotePlayed)
    last = [event for event in audience.events if isinstance(event, events.KeyHeard)][-1]
    assert (last.key, last.locked) == ("G minor", True)


async def test_stopping_the_demo_releases_its_keys():
    async with serving() as (server, audience):
        server.submit(commands.Demo())
        await audience.sees(events.NotePlayed)
        server.submit(commands.Demo(on=False))
        await audience.sees(events.Status, lambda status: not status.playing)
    notes = [event for event in audience.events if isinstance(event, events.NotePlayed)]
    assert not hung_notes((0x90, note.pitch, note.velocity) for note in notes)


def test_the_demo_modulates_and_leaves_room_for_every_answer():
    rehearsal = Rehearsal().play(demo()).wait(30)
    assert [told.key for told in rehearsal.answers] == ["F major", "D minor", "D major", "F major"]
    assert not any(ended.interrupted for ended in rehearsal.told(events.AnswerEnded))


def test_the_commented_config_holds_every_setting_at_its_default():
    path = files("sideman.configs") / "default.toml"
    assert read_toml(path, Settings) == Settings()
    written = tomllib.loads(path.read_text())
    for section, default in msgspec.to_builtins(Settings()).items():
        if isinstance(default, dict):
            assert set(written[section]) == {name for name in default if default[name] is not None}
