"""Explaining the wait of a first run."""

import sys

from numba.core import event

from sideman.tools.display.console import complain


class _Notice(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self._has_told = False

    def on_start(self, _: object) -> None:
        if not self._has_told:
            self._has_told = True
            complain("Compiling for this machine, which happens once and takes a little while.")

    def on_end(self, _: object) -> None:
        pass


def announce_compiling(*, in_logs_too: bool = False) -> None:
    """From now on, say so the first time that a kernel is not found in the cache."""
    if in_logs_too or sys.stderr.isatty():
        event.register("numba:compile", _Notice())
