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
from tests.publishing import OscReceiver, built, heard, publishing

KEY_EVENTS = [heard("F# minor"), heard("F# minor", changed=False), heard("Bb major")]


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
        assert [live.message() for _ in range(4)] == [
            ("/live/song/set/root_note", [6]),
            ("/live/song/set/scale_name", ["Minor"]),
            ("/live/song/set/root_note", [10]),
            ("/live/song/set/scale_name", ["Major"]),
        ]


def test_a_voicelive_gets_its_key_and_scale_controllers_at_each_change():
    class Cable(list):
        send_message = list.append

    cable = Cable()
    outputs = built(preset("voicelive"), key_port=cable).outputs
    with publishing(outputs) as station:
        for event in KEY_EVENTS:
            station.publish(event)
    assert cable == [*map(bytes.fromhex, ("B01E06", "B01F03", "B01E0A", "B01F00"))]


def test_home_assistant_asks_for_its_broker():
    with pytest.raises(SidemanError, match="add --mqtt"):
        built(preset("home-assistant"))
