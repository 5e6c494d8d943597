"""Turning what other apps send into commands. Each reader returns one or raises SidemanError."""

import difflib
from collections.abc import Iterable, Sequence
from typing import Any, get_args

import msgspec

from sideman.models.errors import SidemanError
from sideman.realtime.engine.commands import Command, SetControls
from sideman.realtime.engine.controls import Controls

MAX_MESSAGE_BYTES = 4096

_COMMANDS = {kind.__struct_config__.tag: kind for kind in get_args(Command)}
_CONTROLS = {f"controls/{name}": name for name in Controls.__struct_fields__}
_RELEASED = (0, "0", "false")


def check_size(message: bytes) -> None:
    if len(message) > MAX_MESSAGE_BYTES:
        raise SidemanError(f"a message may be {MAX_MESSAGE_BYTES} bytes at most.")


def read_json(message: bytes) -> Command:
    """`{"type": "lock_key", "key": "F# minor"}`."""
    return _convert(_read_fields(message))


def read_named(name: str, values: Sequence[object]) -> Command | None:
    """A command's name and its fields in order, or `controls/NAME` and the control's value.

    A button sends 1 when pressed and 0 when released; the release gives None.
    """
    if name in _CONTROLS:
        if len(values) != 1:
            raise SidemanError(f"{name} takes one value.")
        return _convert({"type": "set", "controls": {_CONTROLS[name]: values[0]}})
    fields = _find(name, [*_COMMANDS, *_CONTROLS]).__struct_fields__
    if not fields and len(values) == 1:
        return None if values[0] in _RELEASED else _convert({"type": name})
    if len(values) > len(fields):
        raise SidemanError(f"{name} takes {', '.join(fields) or 'no values'}.")
    return _convert({"type": name, **dict(zip(fields, values, strict=False))})


def read_text(name: str, payload: bytes) -> Command | None:
    """The same name, with nothing, one plain value, or a JSON object of its fields."""
    check_size(payload)
    if payload.lstrip().startswith(b"{") and name not in _CONTROLS:
        return _convert(_read_fields(payload) | {"type": name})
    value = payload.decode(errors="replace").strip()
    return read_named(name, [value] if value else [])


def checked(command: Command) -> Command:
    """A command made in Python has had its ranges checked by nobody."""
    return _convert(msgspec.to_builtins(command))


def _read_fields(message: bytes) -> dict[str, Any]:
    check_size(message)
    try:
        return msgspec.json.decode(message, type=dict[str, Any])
    except (ValueError, RecursionError) as error:
        raise SidemanError(f"a command is a JSON object with a type ({error}).") from error


def _find(name: object, known: Sequence[str]) -> type[Command]:
    if not isinstance(name, str):
        raise SidemanError('a command needs a type, as in {"type": "cue"}.')
    if name not in _COMMANDS:
        raise no_such("command", name, known)
    kind: type[Command] = _COMMANDS[name]
    return kind


def _convert(fields: dict[str, Any]) -> Command:
    kind = _find(fields.get("type"), list(_COMMANDS))
    if kind is SetControls and isinstance(fields.get("controls"), dict):
        for name in fields["controls"].keys() - Controls.__struct_fields__:
            raise no_such("control", name, Controls.__struct_fields__)
    try:
        return msgspec.convert(fields, kind, strict=False)
    except msgspec.ValidationError as error:
        raise SidemanError(f"{fields['type']}: {str(error)[:200]}.") from error


def no_such(thing: str, name: str, known: Iterable[str]) -> SidemanError:
    name = name[:40]  # a long one is slow to compare, and no use to read
    (nearest,) = difflib.get_close_matches(name, known, n=1, cutoff=0)
    return SidemanError(f"there is no {thing} {name!r}; did you mean {nearest}?")
