"""Explaining the wait of a first run."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event

from sideman.tools.display.console import complain

COMPILING = "Compiling for this machine, which happens once and takes a little while."


class NotCompiledError(Exception):
    pass


class _Refusal(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        raise NotCompiledError

    def on_end(self, _: object) -> None:
        pass


@contextmanager
def only_compiled_kernels() -> Iterator[None]:
    """Within it, a kernel that is not in the cache raises NotCompiledError."""
    with event.install_listener("numba:compile", _Refusal()):
        yield


class _Notice(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self._has_told = False

    def on_start(self, _: object) -> None:
        if not self._has_told:
            self._has_told = True
            complain(COMPILING)

    def on_end(self, _: object) -> None:
        pass


def announce_compiling() -> None:
    """From now on, say so the first time that a kernel is not found in the cache."""
    if sys.stderr.isatty():
        event.register("numba:compile", _Notice())
