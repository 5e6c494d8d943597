"""Reading configs, presets and recipes: TOML files, checked against a msgspec struct."""

import difflib
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from sideman.models.errors import SidemanError

MAX_TOML_BYTES = 2**20

Settings = TypeVar("Settings", bound=msgspec.Struct)

_TYPE_NAMES = {
    "`int`": "a whole number",
    "`float`": "a number",
    "`str`": "text in quotes",
    "`bool`": "true or false",
    "`array`": "a [list]",
    "`object`": "a [section]",
}


def read_toml(path: Path, struct_type: type[Settings], over: Settings | None = None) -> Settings:
    """The file's settings. Those it leaves out come from `over`, or else are the defaults."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_TOML_BYTES + 1)
        if len(content) > MAX_TOML_BYTES:
            raise SidemanError(f"{path} is over the {MAX_TOML_BYTES >> 20} MB limit for settings.")
        table = tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise SidemanError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise SidemanError(f"{path} is not UTF-8 text; save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise SidemanError(f"{path} is not valid TOML: {error}.") from error
    return convert_table(table, struct_type, str(path), over)


def convert_table(
    table: Mapping[str, Any], struct_type: type[Settings], source: str, over: Settings | None = None
) -> Settings:
    """The same for nested settings from elsewhere, such as flags. Errors begin with `source`."""
    _check_names(table, inspect.type_info(struct_type), source)
    if over is not None:
        table = _layered(msgspec.to_builtins(over), table)
    try:
        return msgspec.convert(table, struct_type)
    except (msgspec.ValidationError, SidemanError) as error:
        raise SidemanError(f"{source}: {error}.") from error


def _layered(under: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """Sections merge; values and lists are replaced."""
    merged = dict(under)
    for name, value in above.items():
        both_sections = isinstance(value, Mapping) and isinstance(under.get(name), Mapping)
        merged[name] = _layered(under[name], value) if both_sections else value
    return merged


def _check_names(table: Mapping[str, Any], kind: inspect.Type, source: str) -> None:
    real = list(_setting_names(kind))
    for name in table:
        if name not in real:
            nearest = difflib.get_close_matches(name, real, n=1, cutoff=0)
            raise SidemanError(f"{source}: there is no setting {name}; did you mean {nearest[0]}?")


def _setting_names(kind: inspect.Type) -> Iterator[str]:
    if isinstance(kind, inspect.StructType):
        yield from (field.encode_name for field in kind.fields)
