"""Keeping the wanted ports connected while devices come and go. No system announces either."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

from sideman.models.errors import SidemanError
from sideman.realtime.engine.events import Ports
from sideman.realtime.ports import names
from sideman.realtime.ports.driver.port import Port
from sideman.realtime.ports.wire import Scanned, Wanted

Guard = Callable[[], AbstractContextManager[object]]


class Patch:
    """The connections that Sideman has made to one plug."""

    def __init__(self, plug: Port, on_gone: Callable[[str], None], unplugging: Guard) -> None:
        self.plug = plug
        self.made: list[str] = []
        self.missing: list[str] = []
        self.problems: list[str] = []
        self.lost: list[str] = []  # since the last scan, and not by Sideman's doing
        self._on_gone, self._unplugging = on_gone, unplugging
        self._connected: set[str] = set()

    def keep(self, asked: Sequence[str], available: Sequence[str]) -> None:
        self.missing, self.problems = [], []
        chosen = [port for name in asked if (port := self._find(name, available))]
        live = self.plug.connected(available)
        self.lost = sorted(self._connected - live)
        for name in [name for name in self.made if name not in chosen or name not in live]:
            with self._unplugging():
                self.plug.disconnect(name)
            self.made.remove(name)
            live.discard(name)
        for name in self._connected - live:
            self._on_gone(self.plug.source_of(name))
        # One that came back since the last scan waits for the next, so that both get reported.
        for name in dict.fromkeys(chosen):
            if name in self.made or name in self._connected:
                continue
            if self.plug.connect(name):
                self.made.append(name)
                live.add(name)
            else:
                self.problems.append(f"Cannot open {name!r}; another program may be using it.")
        self._connected = live

    @property
    def connected(self) -> tuple[str, ...]:
        """Sideman's own choices first."""
        return tuple(sorted(self._connected, key=lambda name: (name not in self.made, name)))

    def _find(self, asked: str, available: Sequence[str]) -> str | None:
        try:
            port = names.find_port(asked, available)
        except SidemanError as ambiguity:
            # A twin that is plugged in later must not cost the player the one they are using.
            port = next((name for name in self.made if _fits(asked, name, available)), None)
            if port is None:
                self.problems.append(str(ambiguity))
        if port is None:
            self.missing.append(asked)
        return port


def _fits(asked: str, name: str, available: Sequence[str]) -> bool:
    return name in available and names.find_port(asked, [name]) is not None


class Connections:
    """`earlier` are the ports that were there before our own, such as another Sideman's."""

    def __init__(
        self, api: str, inlet: Patch, outlet: Patch, key_plug: Port | None, earlier: set[str]
    ) -> None:
        self._earlier = earlier
        self._api, self._inlet, self._outlet = api, inlet, outlet
        self._key_outlet = key_plug and Patch(key_plug, lambda _: None, nullcontext)
        self._picked_output: str | None = None

    def scan(self, wanted: Wanted) -> Scanned:
        sources, destinations = self._others(self._inlet), self._others(self._outlet)
        self._inlet.keep(wanted.inputs or names.choose_inputs(sources), sources)
        # An output picked unaided is kept for as long as it is there.
        if wanted.output or self._picked_output not in destinations:
            self._picked_output = names.choose_output(destinations, self._inlet.made)
        output = wanted.output or self._picked_output
        self._outlet.keep([output] if output else [], destinations)
        patches = [self._inlet, self._outlet]
        if self._key_outlet:
            self._key_outlet.keep([wanted.key_output] if wanted.key_output else [], destinations)
            patches.append(self._key_outlet)
        ports = Ports(
            self._api,
            inputs=self._inlet.connected,
            output=next(iter(self._outlet.connected), None),
            missing=tuple(name for patch in patches for name in patch.missing),
            available_inputs=tuple(sources),
            available_outputs=tuple(destinations),
        )
        key_output = next(iter(self._key_outlet.connected), None) if self._key_outlet else None
        lost = [
            f"Lost the {role} {name!r}; waiting for its return."
            for role, patch in zip(("input", "output", "output"), patches, strict=False)
            for name in patch.lost
        ]
        problems = [problem for patch in patches for problem in patch.problems]
        return Scanned(ports, key_output, (*lost, *problems))

    def _others(self, patch: Patch) -> list[str]:
        available = patch.plug.available()
        return [
            name for name in available if name in self._earlier or not name.startswith("Sideman")
        ]
