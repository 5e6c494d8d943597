"""The figures are those of each receiver's documentation."""

import tomllib
from importlib.resources import files
from pathlib import Path

import msgspec
import pytest

from sideman.models.errors import SidemanError
from sideman.realtime.config.presets import read_settings
from sideman.realtime.config.settings import MidiSettings, Settings
from sideman.realtime.config.toml_file import read_toml
from sideman.realtime.engine.input.wiring import Binding, Wiring
from tests.publishing import BEAT, CHORD, OscReceiver, built, heard, publishing

KEY_EVENTS = [
    heard("F# minor", 0.0),
    heard("A major", 1.0),  # a guess that does not last
    heard("F# minor", 2.0),
    *(heard(name, 3.0, confidence=1.0) for name in ("D dorian", "G mixolydian", "Bb blues")),
]


class Cable(list):
    send_message = list.append


def preset(name):
    return read_toml(files("sideman.configs") / "presets" / f"{name}.toml", Settings)


def test_a_preset_saved_by_the_first_release_opens_whole():
    path = Path(__file__).parents[2] / "fixtures" / "preset-1.toml"
    settings = read_settings(None, [str(path)], None)
    written = tomllib.loads(path.read_text(encoding="utf-8"))["controls"]
    assert len(written) == 24 and written.items() <= msgspec.to_builtins(settings.controls).items()
    bindings = (
        Binding("cue", controller=66, channel=1, invert=True),
        Binding("length", note=21, value=4),
        Binding("style", program=3, value="irish"),
    )
    assert settings.input == Wiring(
        channels=(1, 3), invert_damper=True, invert_sostenuto=True, bindings=bindings
    )
    assert settings.midi == MidiSettings(inputs=("Piano à queue",), output="Synth")


def test_ableton_live_gets_its_root_and_scale_at_each_change_and_nothing_else():
    settings = preset("ableton-live")
    assert settings.osc.send == ("127.0.0.1:11000",)
    with OscReceiver() as live:
        with publishing(built(settings, osc={"send": [live.address]}).outputs) as station:
            for event in KEY_EVENTS:
                station.publish(event)
        assert [live.message() for _ in range(8)] == [
            (f"/live/song/set/{name}", [value])
            for scale in ((6, "Minor"), (2, "Dorian"), (7, "Mixolydian"), (10, "Minor Blues"))
            for name, value in zip(("root_note", "scale_name"), scale, strict=True)
        ]


def test_a_voicelive_gets_its_key_and_scale_controllers_at_each_change():
    cable = Cable()
    outputs = built(preset("voicelive"), key_port=cable).outputs
    with publishing(outputs) as station:
        for event in (*KEY_EVENTS, CHORD, BEAT):
            station.publish(event)
    assert b"".join(cable).hex(" ", 6) == "b01e06b01f03 b01e02b01f04 b01e07b01f02 b01e0ab01f02"


def test_controllers_give_a_scale_its_keys_mode_and_can_send_the_chord_and_the_beat():
    cable = Cable()
    asked = {"enabled": True, "root_controller": 1, "quality_controller": 2, "beat_controller": 3}
    with publishing(built(controllers=asked, key_port=cable).outputs) as station:
        for event in (heard("D dorian"), heard("D minor", confidence=1.0), *[CHORD, BEAT] * 2):
            station.publish(event)
    sent = [(controller, value) for _, controller, value in cable]
    assert sent == [(102, 2), (103, 127), (1, 6), (2, 10), (3, 2), (3, 2)]


def test_home_assistant_asks_for_its_broker():
    with pytest.raises(SidemanError, match="add --mqtt"):
        built(preset("home-assistant"))
