"""Presets, styles and learned bindings, saved and loaded through a running server."""

import shutil

import pytest

from sideman.realtime.config.presets import read_settings
from sideman.realtime.config.settings import Settings
from sideman.realtime.config.toml_file import read_toml
from sideman.realtime.engine import commands, events
from sideman.realtime.engine.input.wiring import Binding
from sideman.realtime.ports import wire
from sideman.trained.catalogue import find_style
from tests.audience import serving

BY_HAND = "# For the café\n[osc]\nlisten = '9000'\n"
CUE_ON_PROGRAM = "[input]\nbindings = [{ action = 'cue', program = 3 }]"
PANIC_ON_PROGRAM = Binding("panic", program=3, channel=1)


def write_preset(home, stem, text):
    (home / "presets").mkdir(exist_ok=True)
    (path := home / "presets" / f"{stem}.toml").write_text(text, encoding="utf-8")
    return path


async def learn_panic(server, audience):
    server.submit(commands.Learn("panic"))
    await audience.sees(events.Status, lambda status: status.learning == "panic")
    server._session.hear([wire.Heard(server.now_s(), "", (0xC0, 2))])
    await audience.sees(events.Status, lambda status: PANIC_ON_PROGRAM in status.bindings)


async def save(server, audience, command):
    server.submit(command)
    return (await audience.sees(events.Notice | events.Warned)).message


def actions_at_next_start(*presets):
    return [binding.action for binding in read_settings(None, presets, None).input.bindings]


@pytest.mark.parametrize("name", ["Café", "CAFÉ ", "Cafe\u0301"])
async def test_saving_a_preset_replaces_none(home, name):
    path = write_preset(home, "Café", BY_HAND)
    async with serving() as (server, audience):
        told = await save(server, audience, commands.SavePreset(name))
    assert told.startswith("There is already a preset 'Café'")
    assert list(path.parent.iterdir()) == [path]
    assert path.read_text(encoding="utf-8") == BY_HAND


async def test_a_preset_replaced_on_request_keeps_its_other_settings_and_a_copy(home):
    path = write_preset(home, "Café", BY_HAND)
    async with serving(mqtt={"password": "hunter2"}) as (server, audience):
        for split in (50, 55):
            server.submit(commands.SetControls({"split": split}))
            told = await save(server, audience, commands.SavePreset("café", replace=True))
        server.submit(commands.SetControls({"split": 0}))
        server.submit(commands.LoadPreset("café"))
        assert "--preset" in (await audience.sees(events.Warned)).message
        assert (await audience.sees(events.Status)).controls.split == 55
    first, second = sorted((home / "presets" / "replaced").iterdir())
    assert first.read_text(encoding="utf-8") == BY_HAND
    assert told == f"Saved 'Café'. The earlier one is in {second}."
    assert read_toml(path, Settings).osc.listen == "9000"
    assert b"hunter2" not in path.read_bytes()


async def test_ordinary_names_are_saved_listed_and_loaded(home):
    names = ["My set ", "Blues 12/8", "Set 1: ballads", "aux", "...why?", "a/../../b", "桜" * 80]
    async with serving() as (server, audience):
        for name in names:
            listed = name.strip()
            assert await save(server, audience, commands.SaveStyle(name)) == f"Saved {listed!r}."
            server.submit(commands.SetControls({"style": listed}))
            assert await save(server, audience, commands.SavePreset(name)) == f"Saved {listed!r}."
        for name in names:
            server.submit(commands.LoadPreset(name))
            status = await audience.sees(
                events.Status, lambda status, name=name: status.preset == name.strip()
            )
            assert status.controls.style == name.strip()
    assert {name.strip() for name in names} <= set(status.styles) & set(status.presets)
    assert len(list(home.rglob("*"))) == 2 + 2 * len(names)


async def test_a_name_too_long_for_a_file_is_refused_and_the_take_goes_on(home):
    for folder in ("presets", "styles"):
        (home / folder).mkdir()
    async with serving(recording={"enabled": True}) as (server, audience):
        for command in (commands.SavePreset, commands.SaveStyle):
            assert "too long" in await save(server, audience, command("桜" * 90))
        server.submit(commands.SetControls({"split": 50}))
        assert (await audience.sees(events.Status)).recording


async def test_a_preset_gives_back_its_key_lock_or_its_lack_of_one():
    async with serving() as (server, audience):
        await save(server, audience, commands.SavePreset("Free"))
        server.submit(commands.LockKey("G minor"))
        await save(server, audience, commands.SavePreset("Locked"))
        server.submit(commands.LoadPreset("Free"))
        await audience.sees(events.KeyHeard, lambda heard: not heard.locked)
        server.submit(commands.LoadPreset("Locked"))
        assert (await audience.sees(events.KeyHeard, lambda heard: heard.locked)).key == "G minor"
    async with serving("Locked", "trade-fours") as (server, audience):
        assert (await audience.sees(events.KeyHeard, lambda heard: heard.locked)).key == "G minor"


async def test_a_preset_is_the_present_one_only_while_nothing_differs_from_it():
    async with serving() as (server, audience):
        for _ in range(2):
            server.submit(commands.LoadPreset("trade-fours"))
            status = await audience.sees(events.Status, lambda status: status.preset)
            assert status.controls.trade_bars == 4
            server.submit(commands.SetControls({"trade_bars": 2}))
            assert (await audience.sees(events.Status)).preset is None


async def test_a_preset_that_is_being_read_undoes_nothing_that_is_changed_meanwhile():
    async with serving() as (server, audience):
        server.submit(commands.LoadPreset("trade-fours"))
        server.submit(commands.SetControls({"split": 55}))
        assert (await audience.sees(events.Status, lambda status: status.preset)).controls.split
    assert not any(isinstance(event, events.Warned) for event in audience.events)


async def test_a_preset_finds_its_style_file_from_any_folder(home, monkeypatch):
    monkeypatch.chdir(home)
    shutil.copy(find_style("jazz"), "mine.safetensors")
    async with serving(controls={"style": "mine.safetensors"}) as (server, audience):
        await save(server, audience, commands.SavePreset("Gig"))
    monkeypatch.chdir(home / "presets")
    assert find_style(read_settings(None, ["Gig"], None).controls.style).parent == home


async def test_a_preset_whose_style_is_gone_says_so_and_gives_back_the_rest(home):
    write_preset(home, "Gig", "[controls]\nstyle = 'gone'\nsplit = 55")
    async with serving() as (server, audience):
        assert "no style 'gone'" in await save(server, audience, commands.LoadPreset("Gig"))
        assert (await audience.sees(events.Status)).controls.split == 55


async def test_a_learned_pedal_is_there_at_the_next_start_until_it_is_cleared():
    async with serving() as (server, audience):
        await learn_panic(server, audience)
    assert "panic" in actions_at_next_start("trade-fours")
    async with serving() as (server, audience):
        server.submit(commands.Unlearn("panic"))
        await audience.sees(events.Status, lambda status: PANIC_ON_PROGRAM not in status.bindings)
    assert read_settings(None, (), None) == Settings()


async def test_a_presets_binding_beats_one_learned_since_and_says_so(home):
    write_preset(home, "Gig", CUE_ON_PROGRAM)
    async with serving() as (server, audience):
        await learn_panic(server, audience)
        server.submit(commands.LoadPreset("Gig"))
        assert (await audience.sees(events.Status)).bindings == (Binding("cue", program=3),)
        assert "learned for panic does cue" in (await audience.sees(events.Notice)).message
    assert actions_at_next_start("Gig") == ["cue"]
    assert "panic" in actions_at_next_start()


@pytest.mark.parametrize("is_learned_over", [False, True])
async def test_a_binding_that_was_cleared_stays_cleared(home, is_learned_over):
    (home / "config.toml").write_text(CUE_ON_PROGRAM)
    async with serving() as (server, audience):
        if is_learned_over:
            await learn_panic(server, audience)
        server.submit(commands.Unlearn("panic" if is_learned_over else "cue"))
        await audience.sees(events.Status, lambda status: not status.bindings)
    assert actions_at_next_start() == []
