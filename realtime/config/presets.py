"""Presets: parts of a config, laid over the rest. Some are shipped, and the player saves others."""

from collections.abc import Iterable
from importlib.resources import files
from itertools import count
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from sideman.models.errors import SidemanError
from sideman.models.files.home import NamedFiles, home_folder, is_kept, make_folder, match_name
from sideman.models.files.storage import read_whole, write_whole
from sideman.realtime.config.learned import LEARNED, learned_bindings, with_learned
from sideman.realtime.config.settings import Settings
from sideman.realtime.config.toml_file import (
    MAX_TOML_BYTES,
    convert_table,
    read_table,
    read_toml,
    write_toml,
)
from sideman.realtime.engine.input.wiring import Binding, rebound

_SHIPPED = NamedFiles(Path(str(files("sideman.configs"))) / "presets", ".toml")


def preset_names() -> tuple[str, ...]:
    return tuple(sorted(_files(), key=str.casefold))


def find_preset(asked: str) -> tuple[str, Path]:
    """Its name as listed, and its file."""
    paths = _files()
    if (name := match_name(asked, paths)) is None:
        raise SidemanError(f"There is no preset {asked!r}; choose from {', '.join(sorted(paths))}.")
    return name, paths[name]


def read_settings(config: Path | None, presets: Iterable[str], under: Settings | None) -> Settings:
    """The config, then what was learned, then each preset by its name or file.

    `under` takes the place of the defaults and of the player's usual config.
    """
    usual = home_folder() / "config.toml"
    config = config or (usual if under is None and is_kept(usual) else None)
    settings = read_toml(config, Settings, over=under) if config else under or Settings()
    settings = _with_bindings(settings, with_learned(settings.input.bindings))
    for preset in presets:
        path = Path(preset) if preset.lower().endswith(".toml") else find_preset(preset)[1]
        settings = read_preset(path, settings)
    return settings


def read_preset(path: Path, over: Settings) -> Settings:
    """If it has bindings, the learned ones stay only on pedals and keys that it does not use."""
    table = read_table(path)
    settings = convert_table(table, Settings, str(path), over)
    if "bindings" not in table.get("input", {}):
        return settings
    return _with_bindings(settings, rebound(learned_bindings(), settings.input.bindings))


def save_preset(name: str, settings: Settings, may_replace: bool) -> Path | None:
    """Keeps the key lock, controls, wiring and ports, and so never a password.

    If it replaces a preset, that one's other settings stay, and it gives a copy of the old file.
    """
    if match_name(name, [LEARNED, *_SHIPPED.by_name()]):
        raise SidemanError(f"The preset {name!r} is Sideman's own; choose another name.")
    own = _own().by_name()
    if (taken := match_name(name, own)) is None:
        write_toml(_own().new_file(name), _preset_table(settings, {}))
        return None
    if not may_replace:
        raise SidemanError(
            f"There is already a preset {taken!r}; choose another name, or ask to replace it."
        )
    read_toml(own[taken], Settings)  # one with a mistake in it is reported, not overwritten
    copy = _keep_copy(own[taken])
    write_toml(own[taken], _preset_table(settings, read_table(own[taken])))
    return copy


def _preset_table(settings: Settings, old: dict[str, Any]) -> dict[str, Any]:
    ports = {"inputs": settings.midi.inputs, "output": settings.midi.output}
    return old | {
        "key_lock": settings.key_lock,
        "controls": asdict(settings.controls),
        "input": asdict(settings.input),
        "midi": old.get("midi", {}) | ports,
    }


def _keep_copy(path: Path) -> Path:
    copies = (path.parent / "replaced" / f"{path.stem} {number}.toml" for number in count(1))
    copy = next(own for own in copies if not is_kept(own))
    make_folder(copy.parent)
    copy.touch(mode=0o600)  # a password may have been written into it
    write_whole(copy, read_whole(path, MAX_TOML_BYTES))
    return copy


def _with_bindings(settings: Settings, bindings: tuple[Binding, ...]) -> Settings:
    return replace(settings, input=replace(settings.input, bindings=bindings))


def _own() -> NamedFiles:
    return NamedFiles(home_folder() / "presets", _SHIPPED.suffix)


def _files() -> dict[str, Path]:
    paths = _SHIPPED.by_name() | _own().by_name()
    return {name: path for name, path in paths.items() if name != LEARNED}
