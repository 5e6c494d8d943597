"""Turning what other apps send into commands. Each reader returns one or raises SidemanError."""

import difflib
import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, get_args

import msgspec
from msgspec import inspect

from sideman.models.errors import SidemanError
from sideman.realtime.config.plain_words import in_plain_words, required, wrong_words
from sideman.realtime.engine.commands import Command, LockKey, NewSong, SetControls, UnlockKey
from sideman.realtime.engine.controls import Controls

MAX_MESSAGE_BYTES = 4096

Kind = TypeVar("Kind", bound=msgspec.Struct)

_COMMANDS = {kind.__struct_config__.tag: kind for kind in get_args(Command)}
_CONTROLS = {f"controls/{name}": name for name in Controls.__struct_fields__}
_ON = ("on", "true", "yes", "down", "press", "pressed", "bang")
_OFF = ("off", "false", "no", "up", "release", "released")


def check_size(message: bytes) -> None:
    if len(message) > MAX_MESSAGE_BYTES:
        raise SidemanError(f"a message may be {MAX_MESSAGE_BYTES} bytes at most.")


def read_json(message: bytes) -> Command:
    """`{"type": "lock_key", "key": "F# minor"}`."""
    return _command(_read_fields(message))


def read_named(name: str, values: Sequence[object]) -> Command | None:
    """A command's name and its fields in order, or `controls/NAME` and the control's value.

    A button sends 1 or the like when pressed and 0 when released; the release gives None.
    """
    if name in _CONTROLS:
        if len(values) != 1:
            raise SidemanError(f"{name} takes one value.")
        return _command({"type": "set", "controls": {_CONTROLS[name]: values[0]}})
    kind = _find(name, [*_COMMANDS, *_CONTROLS])
    fields = kind.__struct_fields__
    if len(values) == 1 and (is_on := _as_switch(values[0])) is not None:
        if not fields or kind is NewSong:
            return kind() if is_on else None  # type: ignore[call-arg]
        if kind is LockKey:
            return LockKey() if is_on else UnlockKey()
    if len(values) > len(fields):
        raise SidemanError(f"{name} takes {', '.join(fields) or 'nothing, or 1 for a press'}.")
    return _command({"type": name, **dict(zip(fields, values, strict=False))})


def read_text(name: str, payload: bytes) -> Command | None:
    """The same name, with nothing, one plain value, or a JSON object of its fields."""
    check_size(payload)
    if payload.lstrip().startswith(b"{") and name not in _CONTROLS:
        return _command(_read_fields(payload) | {"type": name})
    value = payload.decode(errors="replace").strip()
    return read_named(name, [value] if value or name in _CONTROLS else [])


def checked(command: Command) -> Command:
    """A command made in Python has had its ranges checked by nobody."""
    return _command(msgspec.to_builtins(command))


def no_such(thing: str, name: str, known: Iterable[str]) -> SidemanError:
    name = name[:40]  # a long one is slow to compare, and no use to read
    (nearest,) = difflib.get_close_matches(name, known, n=1, cutoff=0)
    return SidemanError(f"there is no {thing} {name!r}; did you mean {nearest}?")


def _read_fields(message: bytes) -> dict[str, Any]:
    check_size(message)
    try:
        fields = msgspec.json.decode(message)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise SidemanError('a command is a JSON object, such as {"type": "cue"}.')
    return fields


def _find(name: object, known: Sequence[str]) -> type[Command]:
    if not isinstance(name, str):
        raise SidemanError('a command needs a type, as in {"type": "cue"}.')
    if name not in _COMMANDS:
        raise no_such("command", name, known)
    kind: type[Command] = _COMMANDS[name]
    return kind


def _command(fields: dict[str, Any]) -> Command:
    kind = _find(fields.get("type"), list(_COMMANDS))
    if kind is SetControls and isinstance(fields.get("controls"), dict):
        fields = fields | {"controls": _as_meant(fields["controls"], Controls)}
        _convert(fields["controls"], Controls, "control")
    return _convert(_as_meant(fields, kind), kind, f"{fields['type']} field")


def _convert(fields: dict[str, Any], kind: type[Kind], noun: str) -> Kind:
    try:
        return msgspec.convert(fields, kind, strict=False)
    except msgspec.ValidationError as error:
        root = inspect.type_info(kind)
        mistake = next(wrong_words(fields, root, noun), None) or in_plain_words(error, root)
        raise SidemanError(mistake) from error


def _as_meant(fields: dict[str, Any], kind: type[msgspec.Struct]) -> dict[str, Any]:
    """With switches as true or false however they were written, and choices in lower case."""
    meant = dict(fields)
    for name, value in fields.items():
        match _field_types(kind).get(name):
            case inspect.BoolType() if (is_on := _as_switch(value)) is not None:
                meant[name] = is_on
            case inspect.LiteralType() if isinstance(value, str):
                meant[name] = value.strip().lower()
    return meant


@cache
def _field_types(kind: type[msgspec.Struct]) -> dict[str, inspect.Type]:
    struct = inspect.type_info(kind)
    assert isinstance(struct, inspect.StructType)
    return {field.encode_name: required(field.type) for field in struct.fields}


def _as_switch(value: object) -> bool | None:
    """Any number but 0 is on. None if it is neither on nor off."""
    word = str(value).strip().lower()
    if word in _ON or word in _OFF:
        return word in _ON
    with suppress(ValueError):
        if math.isfinite(number := float(word)):
            return number != 0
    return None
