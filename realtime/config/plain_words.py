"""Why a setting or a command's value was refused, in a player's words rather than msgspec's."""

import difflib
import re
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import inspect

_ERROR = re.compile(r"(?P<cause>.*?)\.?(?: - at `\$\.?(?P<at>[^`]*)`)?", re.DOTALL)
_WRONG_VALUE = ("Expected `", "Invalid enum value", "Invalid value", "Number out of range")
_STEP = re.compile(r"\[[^\]]*\]|[^.\[]+")
_LONGEST_QUOTE = 40


def wrong_words(table: Mapping[str, Any], root: inspect.Type, noun: str) -> Iterator[str]:
    """Names that are no `noun` and values that are no choice, with what would have been right."""

    def within(value: Any, kind: inspect.Type, at: str) -> Iterator[str]:
        match required(kind), value:
            case inspect.StructType(fields=fields, tag_field=tag_field), Mapping():
                kinds = {field.encode_name: field.type for field in fields}
                for name, inner in value.items():
                    if name in kinds:
                        yield from within(inner, kinds[name], _joined(at, name))
                    elif name != tag_field:
                        name, known = name[:_LONGEST_QUOTE], [*_names(kind, at), *_names(root, "")]
                        hint = f"; did you mean {_nearest(name, known)}?" if known else "."
                        yield f"there is no {noun} {_joined(at, name)!r}{hint}"
            case inspect.CollectionType(item_type=item_kind), list() | tuple():
                for number, item in enumerate(value):
                    yield from within(item, item_kind, f"{at}[{number}]")
            case inspect.DictType(value_type=item_kind), Mapping():
                for name, item in value.items():
                    yield from within(item, item_kind, _joined(at, name))
            case inspect.LiteralType(values=choices), str() | int() if value not in choices:
                typed = repr(value)[:_LONGEST_QUOTE]
                yield f"{at} cannot be {typed}; choose from {', '.join(map(repr, choices))}."

    return within(table, root, "")


def in_plain_words(error: Exception, root: inspect.Type) -> str:
    """The sentence for an error from converting something to `root`."""
    parts = _ERROR.fullmatch(str(error))
    assert parts is not None
    cause, at = parts["cause"], parts["at"]
    if at and cause.startswith(_WRONG_VALUE) and (kind := _kind_at(root, _STEP.findall(at))):
        return f"{at.replace('[...]', '.*')} must be {_described(kind)}."
    cause = re.sub(r"Object missing required field `(.*)`", r"\1 must be set", cause)
    return f"in {at}, {cause}." if at else f"{cause}."


def required(kind: inspect.Type) -> inspect.Type:
    """The type without its `| None`, which TOML cannot write, or its description."""
    if isinstance(kind, inspect.Metadata):
        return required(kind.type)
    if isinstance(kind, inspect.UnionType) and kind.includes_none and len(kind.types) == 2:
        return required(next(one for one in kind.types if not isinstance(one, inspect.NoneType)))
    return kind


def _kind_at(kind: inspect.Type, steps: list[str]) -> inspect.Type | None:
    if not steps:
        return kind
    match required(kind):
        case inspect.StructType(fields=fields):
            inner = [field.type for field in fields if field.encode_name == steps[0]]
        case inspect.CollectionType(item_type=item) | inspect.DictType(value_type=item):
            inner = [item]
        case inspect.TupleType(item_types=items):
            inner = [items[int(steps[0].strip("[]"))]]
        case inspect.UnionType(types=types):
            return next(filter(None, (_kind_at(one, steps) for one in types)), None)
        case _:
            inner = []
    return _kind_at(inner[0], steps[1:]) if inner else None


def _described(kind: inspect.Type) -> str:
    match required(kind):
        case inspect.IntType() as number:
            return f"a whole number{_bounds(number)}"
        case inspect.FloatType() as number:
            return f"a number{_bounds(number)}"
        case inspect.BoolType():
            return "true or false"
        case inspect.LiteralType(values=choices):
            return f"one of {', '.join(map(repr, choices))}"
        case inspect.StrType(min_length=least, max_length=most):
            return f"text in quotes{_length(least, most, 'characters')}"
        case inspect.CollectionType(min_length=least, max_length=most):
            return f"a [list]{_length(least, most, 'items')}"
        case inspect.TupleType(item_types=items):
            return f"a [list] of {len(items)} items"
        case inspect.UnionType(types=types):
            written = (one for one in types if not isinstance(one, inspect.NoneType))
            return " or ".join(dict.fromkeys(map(_described, written)))
    return "a [section]"


def _bounds(number: inspect.IntType | inspect.FloatType) -> str:
    if number.ge is not None and number.le is not None:
        return f" from {number.ge:.16g} to {number.le:.16g}"
    words = {"at least": number.ge, "above": number.gt, "at most": number.le, "below": number.lt}
    bounds = [f"{word} {bound:.16g}" for word, bound in words.items() if bound is not None]
    return f", {' and '.join(bounds)}" if bounds else ""


def _length(least: int | None, most: int | None, unit: str) -> str:
    if most is None:
        return f", with {least} or more {unit}" if least else ""
    return f", with {least} to {most} {unit}" if least else f", with at most {most} {unit}"


def _names(kind: inspect.Type, at: str) -> Iterator[str]:
    if isinstance(section := required(kind), inspect.StructType):
        yield from (_joined(at, field.encode_name) for field in section.fields)
        for field in section.fields:
            yield from _names(field.type, _joined(at, field.encode_name))


def _nearest(typed: str, names: list[str]) -> str:
    """Sections are not compared, since a right name in the wrong section is a common slip."""
    matcher = difflib.SequenceMatcher(b=typed.lower())

    def likeness(name: str) -> float:
        matcher.set_seq1(name.rpartition(".")[2])
        return matcher.ratio()

    return max(names, key=likeness)


def _joined(section: str, name: str) -> str:
    return f"{section}.{name}" if section else name
