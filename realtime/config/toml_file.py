"""Configs, presets and recipes: TOML files, checked against a msgspec struct."""

import difflib
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import tomli_w
from msgspec import inspect

from sideman.models.errors import SidemanError
from sideman.models.files.storage import read_text, write_whole

MAX_TOML_BYTES = 2**20

Settings = TypeVar("Settings", bound=msgspec.Struct)

_TYPE_NAMES = {
    "int": "a whole number",
    "float": "a number",
    "str": "text in quotes",
    "bool": "true or false",
    "array": "a [list]",
    "object": "a [section]",
}
_MSGSPEC_ERROR = re.compile(r"(?P<cause>.*?)(?: - at `\$\.?(?P<setting>.*)`)?", re.DOTALL)
_MSGSPEC_EXPECTATION = re.compile(r"Expected `(?P<types>[^`]+)`(?P<bound>.*?)(?:, got .*)?")


def read_toml(path: Path, struct_type: type[Settings], over: Settings | None = None) -> Settings:
    """The file's settings. Those it leaves out come from `over`, or else are the defaults."""
    return convert_table(read_table(path), struct_type, str(path), over)


def read_table(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_TOML_BYTES)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise SidemanError(f"{path} is not valid TOML: {error}.") from error


def write_toml(path: Path, table: Mapping[str, Any]) -> None:
    """Its values may be structs."""
    write_whole(path, tomli_w.dumps(_without_nulls(msgspec.to_builtins(table))).encode())


def convert_table(
    table: Mapping[str, Any], struct_type: type[Settings], source: str, over: Settings | None = None
) -> Settings:
    """The same for nested settings from elsewhere, such as flags. Errors begin with `source`."""
    root = inspect.type_info(struct_type)
    for mistake in _wrong_words(table, root, "", root):
        raise SidemanError(f"{source}: {mistake}")
    if over is not None:
        table = _layered(msgspec.to_builtins(over), table)
    try:
        return msgspec.convert(table, struct_type)
    except (msgspec.ValidationError, SidemanError) as error:
        raise SidemanError(f"{source}: {_in_plain_words(str(error))}.") from error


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


def _wrong_words(value: Any, kind: inspect.Type, at: str, root: inspect.Type) -> Iterator[str]:
    """Names that are no setting and values that are no choice, with what would have been right."""
    match _required(kind), value:
        case inspect.StructType(fields=fields, tag_field=tag_field), Mapping():
            kinds = {field.encode_name: field.type for field in fields}
            for name, inner in value.items():
                if name in kinds:
                    yield from _wrong_words(inner, kinds[name], _joined(at, name), root)
                elif name != tag_field:
                    nearest = _nearest(name, [*_setting_names(kind, at), *_setting_names(root, "")])
                    yield f"there is no setting {_joined(at, name)!r}; did you mean {nearest}?"
        case inspect.CollectionType(item_type=item_kind), list() | tuple():
            for number, item in enumerate(value):
                yield from _wrong_words(item, item_kind, f"{at}[{number}]", root)
        case inspect.DictType(value_type=item_kind), Mapping():
            for name, item in value.items():
                yield from _wrong_words(item, item_kind, _joined(at, name), root)
        case inspect.LiteralType(values=choices), str() | int() if value not in choices:
            yield f"{at} cannot be {value!r}; choose from {', '.join(map(repr, choices))}."


def _required(kind: inspect.Type) -> inspect.Type:
    """The type without its `| None`, which TOML cannot write, or its description."""
    if isinstance(kind, inspect.Metadata):
        return _required(kind.type)
    if isinstance(kind, inspect.UnionType) and kind.includes_none and len(kind.types) == 2:
        return _required(next(one for one in kind.types if not isinstance(one, inspect.NoneType)))
    return kind


def _setting_names(kind: inspect.Type, at: str) -> Iterator[str]:
    if isinstance(section := _required(kind), inspect.StructType):
        yield from (_joined(at, field.encode_name) for field in section.fields)
        for field in section.fields:
            yield from _setting_names(field.type, _joined(at, field.encode_name))


def _nearest(typed: str, settings: list[str]) -> str:
    """Sections are not compared, since a right name in the wrong section is a common slip."""
    matcher = difflib.SequenceMatcher(b=typed.lower())

    def likeness(setting: str) -> float:
        matcher.set_seq1(setting.rpartition(".")[2])
        return matcher.ratio()

    return max(settings, key=likeness)


def _joined(section: str, name: str) -> str:
    return f"{section}.{name}" if section else name


def _in_plain_words(error: str) -> str:
    parts = _MSGSPEC_ERROR.fullmatch(error)
    assert parts is not None
    cause, setting = parts["cause"].rstrip("."), parts["setting"]
    if setting and (expected := _MSGSPEC_EXPECTATION.fullmatch(cause)):
        types = [
            _TYPE_NAMES.get(one, one) for one in expected["types"].split(" | ") if one != "null"
        ]
        return f"{setting} must be {' or '.join(types)}{expected['bound']}"
    cause = re.sub(r"Object missing required field `(.*)`", r"\1 must be set", cause)
    return f"in {setting}, {cause}" if setting else cause
