"""What MIDI learn has bound and cleared, kept from one start to the next."""

from pathlib import Path

from msgspec.structs import replace

from sideman.models.files.home import home_folder, is_kept, make_folder
from sideman.realtime.config.settings import Settings
from sideman.realtime.config.toml_file import read_toml, write_toml
from sideman.realtime.engine.input.wiring import MOST_BINDINGS, Binding, Wiring, rebound

LEARNED = "learned"  # its file lies among the presets, so none may have this name


class _LearnedFile(Settings, frozen=True):
    input: Wiring = Wiring(bindings=())
    cleared: tuple[Binding, ...] = ()  # that a config has, and that the player took away since


def learned_bindings() -> tuple[Binding, ...]:
    return _read().input.bindings


def with_learned(bindings: tuple[Binding, ...]) -> tuple[Binding, ...]:
    """A config's bindings, as the player has changed them."""
    learned = _read()
    kept = tuple(binding for binding in bindings if binding not in learned.cleared)
    return rebound(kept, learned.input.bindings)


def remember(bound: tuple[Binding, ...], removed: tuple[Binding, ...]) -> None:
    old = _read()
    kept = tuple(binding for binding in old.input.bindings if binding not in removed)
    gone = (*old.cleared, *(own for own in removed if own not in old.input.bindings))
    cleared = tuple(dict.fromkeys(own for own in gone if own not in bound))[-MOST_BINDINGS:]
    new = replace(old, input=replace(old.input, bindings=rebound(kept, bound)), cleared=cleared)
    if new != old:
        make_folder(_path().parent)
        write_toml(_path(), {"cleared": new.cleared, "input": {"bindings": new.input.bindings}})


def _path() -> Path:
    return home_folder() / "presets" / f"{LEARNED}.toml"


def _read() -> _LearnedFile:
    nothing = _LearnedFile()
    return read_toml(_path(), _LearnedFile, over=nothing) if is_kept(_path()) else nothing
