"""The server's settings. `configs/default.toml` explains each one."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, field

from sideman.models.files.home import home_folder
from sideman.realtime.config.output_settings import (
    ControllerSettings,
    MqttSettings,
    OscSettings,
    PluginSettings,
    WebSettings,
)
from sideman.realtime.engine.commands import LockKey
from sideman.realtime.engine.controls import Controls, Section
from sideman.realtime.engine.input.wiring import Wiring


class MidiSettings(Section, frozen=True):
    api: str = ""  # empty takes the first that works; "none" opens no ports
    inputs: tuple[str, ...] = ()  # empty takes every keyboard
    output: str = ""  # empty takes a synth, or the keyboard itself
    virtual: bool = True
    log: str = ""  # a file for every message in and out


class RecordingSettings(Section, frozen=True):
    enabled: bool = False  # from the start
    folder: str = ""

    @property
    def path(self) -> Path:
        return Path(self.folder).expanduser() if self.folder else home_folder() / "takes"


class Settings(Section, frozen=True):
    seed: Annotated[int, Meta(ge=0, le=2**53)] | None = None  # None: a new one each time
    key_model: str = ""  # empty, here and next: the shipped one
    time_model: str = ""
    chord_model: str = ""
    hands_model: str = ""
    progressions_model: str = ""
    key_lock: str = ""  # such as "G minor"; empty: the key is heard
    controls: Controls = Controls()
    midi: MidiSettings = MidiSettings()
    input: Wiring = Wiring()
    recording: RecordingSettings = RecordingSettings()
    mqtt: MqttSettings = MqttSettings()
    osc: OscSettings = OscSettings()
    controllers: ControllerSettings = ControllerSettings()
    web: WebSettings = WebSettings()
    plugins: PluginSettings = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.key_lock:
            LockKey(self.key_lock)  # which refuses what is no key

    @property
    def model_files(self) -> dict[str, Path]:
        """The player's own listening models, by their settings."""
        given = {
            name: getattr(self, name) for name in self.__struct_fields__ if name.endswith("_model")
        }
        return {name: Path(file).expanduser().absolute() for name, file in given.items() if file}
