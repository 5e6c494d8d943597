"""Choosing ports by their names."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from sideman.models.errors import SidemanError

# These change between sessions.
_CLIENT_NUMBERS = re.compile(
    r" \d+:\d+$|(?<=Client)-\d+"  # ALSA's address, and its name for a nameless client
    r"| \[\d+\]"  # the same, through its bridge to JACK
    r"|(?<=FLUID Synth) \(\d+\)|(?<=Synth input port) \(\d+:\d+\)"  # a process id
    r"|\b\d+- "  # Windows' count of the sockets that a device has been in
)
_NEVER_UNASKED = re.compile(r"sideman|midi[ -]through", re.IGNORECASE)
# Their buttons and faders are sent as notes and bends, and notes sent to them work their lights.
_CONTROL_SURFACE = re.compile(
    r"\b(daw|mcu|hui|mackie|incontrol|transport|editor|live port|control surface)\b"
    r"|x-touch|faderport|nanokontrol|launch ?control|\bapc ?(mini|\d)"
    r"|midi(in|out)[2-9] \(.*(launchkey|lkmk|keylab|impact|panorama|oxygen|keystation)",  # Windows
    re.IGNORECASE,
)
_LOOPBACK = re.compile(r"\biac\b|loopmidi|loopbe|loopback|midi yoke", re.IGNORECASE)
_NO_SOUND = re.compile(r"virtual|virmidi|session|rtpmidi|voicelive", re.IGNORECASE)
_SYNTH = re.compile(r"synth|timidity|pianoteq|sampler", re.IGNORECASE)
_SYSTEM_SYNTH = "Microsoft GS Wavetable"  # always present, and too slow to be a first choice
_DIRECTION = re.compile(r"\b(midi)?(in|out)(put)?(?![a-z])|capture|playback", re.IGNORECASE)


def without_numbers(name: str) -> str:
    """Also with each accent joined to its letter, as it is when typed."""
    return unicodedata.normalize("NFC", _CLIENT_NUMBERS.sub("", name))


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


def choose_inputs(available: Sequence[str], outputs: Iterable[str] = ()) -> list[str]:
    """Every instrument, so that a pedal board works too; but no bus that `outputs` feed."""
    buses = {device_of(name) for name in outputs if _LOOPBACK.search(name)}
    return [
        name
        for name in available
        if not (_NEVER_UNASKED.search(name) or _CONTROL_SURFACE.search(name))
        and device_of(name) not in buses
    ]


def choose_output(available: Sequence[str], inputs: Iterable[str]) -> str | None:
    """Before a note is played: a synth, or else a keyboard's own sound, or else the only port."""
    ports = [name for name in _playable(available) if not _NO_SOUND.search(name)]
    synths = [name for name in _playable(available) if is_synth(name)]
    own_sounds = [sound for name in inputs if (sound := own_sound(name, ports))]
    return next(iter(synths or own_sounds or (ports if len(ports) == 1 else [])), None)


def own_sound(source: str, available: Sequence[str]) -> str | None:
    """The output of the device that has this input."""
    device = device_of(source)
    return next((name for name in _playable(available) if device_of(name) == device), None)


def is_synth(name: str) -> bool:
    return bool(_SYNTH.search(name)) and _SYSTEM_SYNTH not in name


def device_of(name: str) -> str:
    """What a device's input and output have in common. ALSA's address tells twins apart."""
    return _DIRECTION.sub("", re.sub(r"( \d+):\d+$", r"\1", name))


def listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))


def _holds(name: str, part: str) -> bool:
    """A number is matched whole: `Port 1` is no part of `Port 10`."""
    between_digits = r"(?<=\d)\d"
    pattern = f"(?!{between_digits}){re.escape(part)}(?!{between_digits})"
    return re.search(pattern, name, re.IGNORECASE) is not None


def _playable(available: Sequence[str]) -> list[str]:
    return [name for name in choose_inputs(available) if not _LOOPBACK.search(name)]
