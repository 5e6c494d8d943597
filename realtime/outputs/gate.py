"""The one way in for commands from other apps: it limits their rate, and refuses with a reason."""

import time
from collections.abc import Callable

from sideman.models.errors import SidemanError
from sideman.realtime.engine.commands import Command, PlayNote, ServerCommand, Sustain

COMMANDS_PER_S = 500
SERVER_COMMANDS_PER_S = 10  # these touch ports and files
REFUSALS_PER_S = 3
BURST_S = 2.0  # so much of each rate may come at once


class _Allowance:
    """A token bucket."""

    def __init__(self, per_s: float, now_s: Callable[[], float]) -> None:
        self._per_s = per_s
        self._now_s = now_s
        self._left = per_s * BURST_S
        self._counted_s = now_s()

    def take(self) -> bool:
        now_s = self._now_s()
        earned = (now_s - self._counted_s) * self._per_s
        self._left = min(self._left + earned, self._per_s * BURST_S)
        self._counted_s = now_s
        allowed = self._left >= 1
        self._left -= allowed
        return allowed


class Gate:
    """One for each sender. Refusals are rationed too, so that a flood is not echoed as another."""

    def __init__(
        self,
        sender: str,
        send: Callable[[Command], None],
        warn: Callable[[str], None],
        now_s: Callable[[], float] = time.monotonic,
    ) -> None:
        self._sender = sender
        self._send = send
        self._warn = warn
        self._commands = _Allowance(COMMANDS_PER_S, now_s)
        self._server_commands = _Allowance(SERVER_COMMANDS_PER_S, now_s)
        self._refusals = _Allowance(REFUSALS_PER_S, now_s)
        self._owed: set[Command] = set()  # the releases of what this sender holds down

    def admit(self, read: Callable[[], Command | None]) -> None:
        try:
            command = read()
            if command is not None:
                self._count(command)
                self._send(command)
        except SidemanError as error:
            self.refuse(error)

    def refuse(self, reason: SidemanError) -> None:
        self.ration(self._warn, f"Refused a command from {self._sender}: {reason}")

    def ration(self, tell: Callable[[str], None], message: str) -> None:
        if self._refusals.take():
            tell(message)

    def release_all(self) -> None:
        """For when the sender has gone, and so will never release its keys or its pedal."""
        while self._owed:
            self._send(self._owed.pop())

    def _count(self, command: Command) -> None:
        release = _release_of(command)
        if release == command and release in self._owed:
            self._owed.remove(release)  # never refused: that would leave a note hanging
            return
        if not self._commands.take():
            raise SidemanError(f"the limit is {COMMANDS_PER_S} a second.")
        if isinstance(command, ServerCommand) and not self._server_commands.take():
            raise SidemanError(
                f"the limit for ports and files is {SERVER_COMMANDS_PER_S} a second."
            )
        if release is not None and release != command:
            self._owed.add(release)


def _release_of(command: Command) -> Command | None:
    if isinstance(command, PlayNote):
        return PlayNote(command.pitch, velocity=0)
    return Sustain(down=False) if isinstance(command, Sustain) else None
