"""Presets: parts of a config, laid over the rest. Some are shipped, and the player saves others."""

import tomllib
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec
import tomli_w
from msgspec.structs import replace

from sideman.models.errors import SidemanError
from sideman.models.files.storage import read_text, write_whole
from sideman.realtime.config.settings import Settings, home_folder
from sideman.realtime.config.toml_file import MAX_TOML_BYTES, read_toml
from sideman.realtime.engine.input.wiring import Binding, rebound

LEARNED = "learned"  # what MIDI learn keeps; its bindings are added to those of any other

_SHIPPED = Path(str(files("sideman.configs"))) / "presets"


def preset_names() -> tuple[str, ...]:
    paths = [*_own_folder().glob("*.toml"), *_SHIPPED.glob("*.toml")]
    return tuple(sorted({path.stem for path in paths} - {LEARNED}))


def find_preset(name: str) -> Path:
    for folder in (_own_folder(), _SHIPPED):
        for path in folder.glob("*.toml"):
            if path.stem.lower() == name.strip().lower():
                return path
    raise SidemanError(f"There is no preset {name!r}; choose from {', '.join(preset_names())}.")


def read_settings(config: Path | None, presets: Iterable[str], under: Settings | None) -> Settings:
    """The config, then each preset by its name or file, then what was learned.

    `under` takes the place of the defaults and of the player's usual config.
    """
    usual = home_folder() / "config.toml"
    config = config or (usual if under is None and usual.is_file() else None)
    settings = read_toml(config, Settings, over=under) if config else under or Settings()
    for preset in presets:
        path = Path(preset) if preset.lower().endswith(".toml") else find_preset(preset)
        settings = read_toml(path, Settings, over=settings)
    return with_learned(settings)


def with_learned(settings: Settings) -> Settings:
    bindings = rebound(settings.input.bindings, learned_bindings())
    return replace(settings, input=replace(settings.input, bindings=bindings))


def learned_bindings() -> tuple[Binding, ...]:
    path = _own_folder() / f"{LEARNED}.toml"
    unbound = Settings(input=replace(Settings().input, bindings=()))
    return read_toml(path, Settings, over=unbound).input.bindings if path.is_file() else ()


def save_learned(bindings: tuple[Binding, ...]) -> None:
    _update(LEARNED, {"input": {"bindings": _tables(bindings)}})


def save_preset(name: str, settings: Settings) -> None:
    """Keeps the controls, wiring and ports, and so never a password."""
    if name.lower() in (LEARNED, *(path.stem for path in _SHIPPED.glob("*.toml"))):
        raise SidemanError(f"The preset {name!r} is Sideman's own; choose another name.")
    wiring = msgspec.to_builtins(settings.input) | {"bindings": _tables(settings.input.bindings)}
    ports = {"inputs": settings.midi.inputs, "output": settings.midi.output}
    controls = msgspec.to_builtins(settings.controls)
    _update(name, {"controls": controls, "input": wiring, "midi": ports})


def _own_folder() -> Path:
    return home_folder() / "presets"


def _tables(bindings: tuple[Binding, ...]) -> list[dict[str, Any]]:
    """TOML has no null."""
    tables: list[dict[str, Any]] = list(msgspec.to_builtins(bindings))
    return [{name: value for name, value in own.items() if value is not None} for own in tables]


def _update(name: str, sections: dict[str, dict[str, Any]]) -> None:
    """Any other settings that the player has written into the preset stay."""
    path = _own_folder() / f"{name}.toml"
    table: dict[str, Any] = {}
    if path.is_file():
        read_toml(path, Settings)  # one with a mistake in it is reported, not overwritten
        table = tomllib.loads(read_text(path, MAX_TOML_BYTES))
    for section, values in sections.items():
        table[section] = table.get(section, {}) | values
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SidemanError(f"Cannot make {path.parent}: {error.strerror}.") from error
    write_whole(path, tomli_w.dumps(table).encode())
