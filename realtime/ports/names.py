"""Choosing ports by their names."""

import re
from collections.abc import Iterable, Sequence

from sideman.models.errors import SidemanError

# ALSA's `20:0`, the `[20]` of its bridge to JACK, and Windows' `2- ` change between sessions.
_CLIENT_NUMBERS = re.compile(r" \d+:\d+$| \[\d+\]|\b\d+- ")
_NEVER_UNASKED = re.compile(r"sideman|midi[ -]through", re.IGNORECASE)
_LOOPBACK = re.compile(r"\biac\b|loopmidi|loopbe", re.IGNORECASE)
_SYNTH = re.compile(r"synth|timidity|pianoteq|sampler", re.IGNORECASE)
_SYSTEM_SYNTH = "Microsoft GS Wavetable"  # always present, and too slow to be a first choice
_DIRECTION = re.compile(r"\b(in|out)(put)?\b|capture|playback", re.IGNORECASE)


def without_numbers(name: str) -> str:
    return _CLIENT_NUMBERS.sub("", name)


def find_port(asked: str, available: Sequence[str]) -> str | None:
    """By exact name, then by name without client numbers, then by a part of it in any case."""
    if asked in available:
        return asked
    bare = without_numbers(asked)
    found = (
        [name for name in available if without_numbers(name) == bare]
        or [name for name in available if _holds(without_numbers(name), bare)]
        or [name for name in available if name.endswith(f" {asked}")]  # ALSA's address, `20:0`
    )
    if len(found) > 1:
        raise SidemanError(f"More than one MIDI port fits {asked!r}; choose from {listed(found)}.")
    return found[0] if found else None


def require_port(asked: str, available: Sequence[str], direction: str) -> None:
    if find_port(asked, available) is None:
        choices = f"choose from {listed(available)}" if available else "none is connected"
        raise SidemanError(f"There is no MIDI {direction} {asked!r}; {choices}.")


def choose_inputs(available: Sequence[str]) -> list[str]:
    """Every instrument, so that a pedal board works beside the keyboard."""
    return [name for name in available if not _NEVER_UNASKED.search(name)]


def choose_output(available: Sequence[str], inputs: Iterable[str]) -> str | None:
    """A software synth, or else the keyboard's own sound, or else the only port there is."""
    ports = [name for name in choose_inputs(available) if not _LOOPBACK.search(name)]
    keyboards = {_device(name) for name in inputs}
    synths = [name for name in ports if _SYNTH.search(name) and _SYSTEM_SYNTH not in name]
    own_sounds = [name for name in ports if _device(name) in keyboards]
    return next(iter(synths or own_sounds or (ports if len(ports) == 1 else [])), None)


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))


def _holds(name: str, part: str) -> bool:
    """A number is matched whole: `Port 1` is no part of `Port 10`."""
    between_digits = r"(?<=\d)\d"
    pattern = f"(?!{between_digits}){re.escape(part)}(?!{between_digits})"
    return re.search(pattern, name, re.IGNORECASE) is not None


def _device(name: str) -> str:
    return _DIRECTION.sub("", without_numbers(name))
