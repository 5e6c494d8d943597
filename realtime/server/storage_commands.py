"""Loads and saves the player's presets, styles and learned bindings while the server runs."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from msgspec.structs import asdict, replace

from sideman.models.errors import SidemanError
from sideman.models.files.names import name_fault, tidy_name
from sideman.realtime.config import learned, presets
from sideman.realtime.config.settings import Settings
from sideman.realtime.engine import commands, events
from sideman.realtime.engine.input.wiring import Action, Binding
from sideman.realtime.ports.status import PortStatus
from sideman.realtime.server.model_store import ModelStore
from sideman.realtime.server.session import Session

Result = TypeVar("Result")

StorageCommand = commands.LoadPreset | commands.SavePreset | commands.SaveStyle


class _ReadPreset(NamedTuple):
    name: str
    over: Settings
    settings: Settings  # with a style that can be played now
    warnings: list[str]


class StorageCommands:
    """Belongs to the server's loop, and does its disk work on one other thread, in order."""

    def __init__(
        self,
        settings: Settings,
        session: Session,
        ports: PortStatus,
        store: ModelStore,
        now_s: Callable[[], float],
    ) -> None:
        self._settings, self._session, self._ports, self._store = settings, session, ports, store
        self._now_s = now_s
        self._loop = asyncio.get_running_loop()
        self._disk = ThreadPoolExecutor(1, thread_name_prefix="disk")
        self._bindings = settings.input.bindings  # as they were before MIDI learn's latest change
        self._preset: tuple[str, Settings] | None = None
        self.presets, session.engine.styles = presets.preset_names(), store.names()

    @property
    def preset(self) -> str | None:
        """The one last loaded or saved, for as long as everything is as it says."""
        return self._preset[0] if self._preset and self._preset[1] == self._present() else None

    def start(self) -> None:
        """Once events can be told."""
        if self._settings.key_lock:
            self._lock(self._settings.key_lock)
        self._on_disk(learned.learned_bindings, self._tell_overruled)

    def obey(self, command: StorageCommand) -> None:
        present = self._present()
        match command:
            case commands.LoadPreset(name):
                self._on_disk(lambda: self._read_preset(name, present), self._apply_preset)
            case commands.SavePreset(name, may_replace):
                self._save_preset(tidy_name(name), present, may_replace)
            case commands.SaveStyle(name):
                name = tidy_name(name)
                style = self._session.engine.responder.improviser.as_style(name)
                self._on_disk(lambda: self._store.save(name, style), lambda _: self._saved(name))

    def remember(self, binding: Binding) -> None:
        displaced = self._bindings_removed()
        self._on_disk(lambda: learned.remember((binding,), displaced))

    def forget(self, action: Action) -> None:
        def forget_all() -> None:
            overruled = (own for own in learned.learned_bindings() if own.action == action)
            learned.remember((), (*removed, *overruled))

        removed = self._bindings_removed()
        self._on_disk(forget_all)

    def close(self) -> None:
        """Blocks until what is being saved is whole."""
        self._disk.shutdown()

    def _present(self) -> Settings:
        engine, wanted = self._session.engine, self._ports.link.wanted
        return replace(
            self._settings,
            key_lock=engine.key_lock,
            controls=engine.controls,
            input=engine.wiring,
            midi=replace(self._settings.midi, inputs=wanted.inputs, output=wanted.output),
        )

    def _bindings_removed(self) -> tuple[Binding, ...]:
        before, self._bindings = self._bindings, self._session.engine.wiring.bindings
        return tuple(binding for binding in before if binding not in self._bindings)

    def _lock(self, key: str) -> None:
        self._session.obey(self._now_s(), commands.LockKey(key) if key else commands.UnlockKey())

    def _read_preset(self, asked: str, present: Settings) -> _ReadPreset:
        """On the disk's thread."""
        name, path = presets.find_preset(asked)
        new, warnings = presets.read_preset(path, present), []
        needs_restart = _set_at_start(new) != _set_at_start(present)
        style = present.controls.style
        if self._store.portable(new.controls.style) != self._store.portable(style):
            if name_fault(new.controls.style):  # a file
                needs_restart = True
            else:
                try:
                    self._store.style(new.controls.style)
                    style = new.controls.style
                except SidemanError as error:
                    warnings.append(str(error))
        if needs_restart:
            warnings.append(f"Part of {name!r} applies only at the start: use --preset {name!r}.")
        playable = replace(new, controls=replace(new.controls, style=style))
        return _ReadPreset(name, present, playable, warnings)

    def _apply_preset(self, read: _ReadPreset) -> None:
        engine, old, new = self._session.engine, self._present(), read.settings
        if old != read.over:  # changed while it was being read, and that must not be undone
            self.obey(commands.LoadPreset(read.name))
            return
        before = asdict(old.controls)
        changes = {
            own: value for own, value in asdict(new.controls).items() if value != before[own]
        }
        if name_fault(new.controls.style):  # the file that it started with, which no command names
            changes.pop("style", None)
        self._session.obey(self._now_s(), commands.SetControls(changes))
        if new.key_lock != old.key_lock:
            self._lock(new.key_lock)
        engine.rewire(self._now_s(), new.input)
        self._bindings = new.input.bindings
        self._ports.connect(new.midi.inputs, new.midi.output)
        self._preset = read.name, self._present()
        for warning in read.warnings:
            self._session.warn(warning)
        if new.input.bindings != old.input.bindings:
            self._on_disk(learned.learned_bindings, self._tell_overruled)

    def _tell_overruled(self, learned_bindings: tuple[Binding, ...]) -> None:
        for lost in learned_bindings:
            for own in self._bindings:
                if own.clashes_with(lost) and (own.action, own.value) != (lost.action, lost.value):
                    self._tell(
                        f"With this preset, what you learned for {lost.action} does {own.action}."
                    )

    def _save_preset(self, name: str, present: Settings, may_replace: bool) -> None:
        def save() -> tuple[str, str]:
            controls = replace(present.controls, style=self._store.portable(present.controls.style))
            copy = presets.save_preset(name, replace(present, controls=controls), may_replace)
            return presets.find_preset(name)[0], f" The earlier one is in {copy}." if copy else ""

        def announce(saved: tuple[str, str]) -> None:
            self._preset = saved[0], present
            self._saved(*saved)

        self._on_disk(save, announce)

    def _saved(self, name: str, remark: str = "") -> None:
        self.presets, self._session.engine.styles = presets.preset_names(), self._store.names()
        self._tell(f"Saved {name!r}.{remark}")

    def _tell(self, message: str) -> None:
        self._session.tell(events.Notice(self._now_s(), message))

    def _on_disk(
        self, work: Callable[[], Result], then: Callable[[Result], None] = lambda _: None
    ) -> None:
        def finish(done: Future[Result]) -> None:
            self._loop.call_soon_threadsafe(self._session.do, lambda: then(done.result()))

        self._disk.submit(work).add_done_callback(finish)


def _set_at_start(settings: Settings) -> Settings:
    """Without all that a preset can change while playing."""
    usual, midi = Settings(), replace(settings.midi, inputs=(), output="")
    return replace(settings, key_lock="", controls=usual.controls, input=usual.input, midi=midi)
