"""The settings of the outputs. `configs/default.toml` explains each one."""

from typing import Annotated, Any, Protocol

from msgspec import Meta, Struct

_Port = Annotated[int, Meta(ge=0, le=65535)]
_Controller = Annotated[int, Meta(ge=0, le=119)]  # from 120 up they are channel mode messages
_ControllerValue = Annotated[int, Meta(ge=0, le=127)]


class _Table(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    pass


class MqttSettings(_Table, frozen=True):
    url: str = ""  # mqtt://HOST:PORT, mqtts://HOST:PORT, embedded or embedded:PORT; empty is off
    base_topic: str = "sideman"
    username: str = ""
    password: str = ""
    ca_file: str = ""  # for mqtts://; empty trusts the system's authorities
    home_assistant: bool = False
    discovery_prefix: str = "homeassistant"

    def __repr__(self) -> str:
        return "MqttSettings(...)"  # the URL may hold a password too


class OscMessage(_Table, frozen=True):
    """A message in the receiver's own terms, sent when a change of key or scale is sure."""

    address: str
    arguments: tuple[int | float | str, ...] = ()  # "{tonic_number}" and the like are filled in
    to: str = ""  # HOST:PORT; if empty, it goes to `send`, in place of the /sideman messages


class OscSettings(_Table, frozen=True):
    send: tuple[str, ...] = ()  # HOST:PORT of each receiver
    listen: str = ""  # PORT or HOST:PORT on which to take commands; empty is off
    on_key: tuple[OscMessage, ...] = ()


class ControllerSettings(_Table, frozen=True):
    enabled: bool = False
    port: str = ""  # empty offers a virtual port
    channel: Annotated[int, Meta(ge=1, le=16)] = 1
    tonic_controller: _Controller = 102  # MIDI leaves 102 to 119 undefined
    mode_controller: _Controller = 103
    major_value: _ControllerValue = 0
    minor_value: _ControllerValue = 127
    dorian_value: _ControllerValue | None = None  # None, here and next: the key's mode's
    mixolydian_value: _ControllerValue | None = None
    blues_value: _ControllerValue | None = None
    root_controller: _Controller | None = None  # None, here and next: not sent
    quality_controller: _Controller | None = None
    beat_controller: _Controller | None = None


class WebSettings(_Table, frozen=True):
    enabled: bool = True
    port: _Port | None = None  # None takes the usual port, or a free one if that is busy
    open_browser: bool = True
    lan: bool = False


PluginSettings = dict[str, dict[str, Any]]  # the options of each plug-in, by its name


class OutputSettings(Protocol):
    """The part of the server's settings that the outputs read."""

    @property
    def mqtt(self) -> MqttSettings: ...
    @property
    def osc(self) -> OscSettings: ...
    @property
    def controllers(self) -> ControllerSettings: ...
    @property
    def web(self) -> WebSettings: ...
    @property
    def plugins(self) -> PluginSettings: ...
