"""Keeping the wanted ports connected while devices come and go. RtMidi announces neither."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress

from sideman.models.errors import SidemanError
from sideman.realtime.engine.events import Ports
from sideman.realtime.ports import names
from sideman.realtime.ports.driver.choice import UnaidedChoice
from sideman.realtime.ports.driver.patchbay import LINK
from sideman.realtime.ports.driver.port import MidiSystem, Port
from sideman.realtime.ports.wire import Scanned, Wanted

Guard = Callable[[], AbstractContextManager[object]]


class Patch:
    """The connections that Sideman has made to one of its ports."""

    def __init__(
        self,
        port: Port,
        on_gone: Callable[[str], None] = lambda _: None,
        unplugging: Guard = nullcontext,
    ) -> None:
        self.port = port
        self.made: list[str] = []
        self.missing: list[str] = []
        self.problems: list[str] = []
        self.lost: list[str] = []  # since the last scan, and not by Sideman's doing
        self._on_gone, self._unplugging = on_gone, unplugging
        self._connected: set[str] = set()
        self._by_hand: list[str] = []
        self._busy: dict[str, str] = {}  # with what to say of each

    def keep(self, asked: Sequence[str], available: Sequence[str], insist: bool = True) -> None:
        """Unless it must `insist`, a busy port is left to its holder while another is open."""
        self.missing, self.problems = [], []
        by_hand = self.port.patched_by_hand(available)
        chosen = [port for name in asked if (port := self._find(name, available))] + by_hand
        live = self.port.connected(available)
        self.lost = sorted(self._connected - live)
        for name in [name for name in self.made if name not in chosen or name not in live]:
            with self._unplugging():
                self.port.disconnect(name)
            self.made.remove(name)
            live.discard(name)
        for name in self._connected - live:
            self._on_gone(name)
        self._busy = {name: said for name, said in self._busy.items() if name in chosen}
        # One that came back since the last scan waits for the next, so that both get reported.
        for name in dict.fromkeys(chosen):
            is_left = name in self._busy and self.made and not insist
            if not (name in self.made or name in self.lost or is_left) and self._connect(name):
                live.add(name)
        if set(by_hand) - set(self._by_hand):
            self._on_gone("")  # keys that went down there will come up under their port's name
        self.problems += self._busy.values()
        self._connected, self._by_hand = live, by_hand

    @property
    def connected(self) -> tuple[str, ...]:
        """Sideman's own choices first."""
        return tuple(sorted(self._connected, key=lambda name: (name not in self.made, name)))

    def _connect(self, name: str) -> bool:
        if self.port.connect(name):
            self.made.append(name)
            self._busy.pop(name, None)
        elif name not in self._busy and name in self.port.available():
            holder = " or ".join(self.port.holders(name)) or "another program"
            self._busy[name] = f"Cannot open {name!r}; {holder} may be using it."
        return name in self.made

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
        self,
        system: MidiSystem,
        choice: UnaidedChoice,
        inlet: Patch,
        outlet: Patch,
        key_outlet: Patch | None,
        earlier: set[str],
    ) -> None:
        self._system, self._choice = system, choice
        self._inlet, self._outlet, self._key_outlet = inlet, outlet, key_outlet
        self._earlier = {name for name in earlier if not name.startswith(LINK)}
        self._had: dict[str, str] = {}  # every input so far, by its name without numbers

    def scan(self, wanted: Wanted) -> Scanned:
        sources, destinations = self._others(self._inlet), self._others(self._outlet)
        inputs = wanted.inputs or self._choice.inputs(sources, _named_outputs(wanted, destinations))
        insist = bool(wanted.inputs) or not self._system.has_exclusive_ports
        self._inlet.keep(inputs, sources, insist)
        self._had |= {names.without_numbers(name): name for name in self._inlet.made}
        present = set(map(names.without_numbers, sources))
        gone = [name for bare, name in self._had.items() if bare not in present]
        output = wanted.output or self._choice.output(destinations, self._inlet.made)
        self._outlet.keep([output] if output else [], destinations)
        patches = [self._inlet, self._outlet]
        if self._key_outlet:
            self._key_outlet.keep([wanted.key_output] if wanted.key_output else [], destinations)
            patches.append(self._key_outlet)
        ports = Ports(
            self._system.api,
            inputs=self._inlet.connected,
            output=next(iter(self._outlet.connected), None),
            missing=tuple(name for patch in patches for name in patch.missing),
            available_inputs=tuple(sources),
            available_outputs=tuple(destinations),
            awaited_inputs=tuple(self._inlet.missing if wanted.inputs else gone),
        )
        key_output = next(iter(self._key_outlet.connected), None) if self._key_outlet else None
        lost = [
            f"Lost the {role} {name!r}; waiting for its return."
            for role, patch in zip(("input", "output", "output"), patches, strict=False)
            for name in patch.lost
        ]
        problems = [problem for patch in patches for problem in patch.problems]
        let_go = () if wanted.inputs else self._choice.let_go
        return Scanned(ports, key_output, (*lost, *problems), let_go)

    def _others(self, patch: Patch) -> list[str]:
        available = patch.port.available()
        return [
            name for name in available if name in self._earlier or not name.startswith("Sideman")
        ]


def _named_outputs(wanted: Wanted, destinations: Sequence[str]) -> list[str]:
    found = []
    for asked in filter(None, (wanted.output, wanted.key_output)):
        with suppress(SidemanError):  # the patch will say what is ambiguous
            found.append(names.find_port(asked, destinations))
    return list(filter(None, found))
