"""Configs, presets and recipes: TOML files, checked against a msgspec struct."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import tomli_w
from msgspec import inspect

from sideman.models.errors import SidemanError
from sideman.models.files.storage import read_text, write_whole
from sideman.realtime.config.plain_words import in_plain_words, wrong_words

MAX_TOML_BYTES = 2**20

Settings = TypeVar("Settings", bound=msgspec.Struct)


def read_toml(path: Path, struct_type: type[Settings], over: Settings | None = None) -> Settings:
    """The file's settings. Those it leaves out come from `over`, or else are the defaults."""
    return convert_table(read_table(path), struct_type, str(path), over)


def read_table(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_TOML_BYTES)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise SidemanError(f"{path} is not valid TOML: {error}{_stray(text, error)}.") from error


def write_toml(path: Path, table: Mapping[str, Any]) -> None:
    """Its values may be structs."""
    write_whole(path, tomli_w.dumps(_without_nulls(msgspec.to_builtins(table))).encode())


def convert_table(
    table: Mapping[str, Any], struct_type: type[Settings], source: str, over: Settings | None = None
) -> Settings:
    """The same for nested settings from elsewhere, such as flags. Errors begin with `source`."""
    root = inspect.type_info(struct_type)
    for mistake in wrong_words(table, root, "setting"):
        raise SidemanError(f"{source}: {mistake}")
    if over is not None:
        table = _layered(msgspec.to_builtins(over), table)
    try:
        return msgspec.convert(table, struct_type)
    except (msgspec.ValidationError, SidemanError) as error:
        mistake = in_plain_words(error, root)
        if "got `str`" in str(error):
            mistake = f"{mistake.removesuffix('.')}, not text in quotes."
        raise SidemanError(f"{source}: {mistake}") from error


def _stray(text: str, error: Exception) -> str:
    """The character at fault, if it is one that pasting brings in. The line may hold a password."""
    if place := re.search(r"at line (\d+), column (\d+)", str(error)):
        stray = text.split("\n")[int(place[1]) - 1].rstrip("\r")[int(place[2]) - 1 :][:1]
        if not stray.isascii() or stray in ("\r", "`"):
            return f", where it has {stray!r} ({unicodedata.name(stray, 'unseen').lower()})"
    return ""


def _without_nulls(value: Any) -> Any:
    """TOML has none."""
    if isinstance(value, dict):
        return {name: _without_nulls(inner) for name, inner in value.items() if inner is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list | tuple) else value


def _layered(under: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """Sections merge; values and lists are replaced."""
    merged = dict(under)
    for name, value in above.items():
        both_sections = isinstance(value, Mapping) and isinstance(under.get(name), Mapping)
        merged[name] = _layered(under[name], value) if both_sections else value
    return merged
