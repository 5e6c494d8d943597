"""Carries out the commands that need ports or files: presets, styles, takes and the demo."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from msgspec.structs import asdict, replace

from sideman.models.errors import SidemanError
from sideman.realtime.config import presets
from sideman.realtime.config.settings import Settings
from sideman.realtime.config.toml_file import read_toml
from sideman.realtime.engine import commands, events
from sideman.realtime.engine.input.wiring import Binding, rebound
from sideman.realtime.ports.status import PortStatus
from sideman.realtime.server.demo import demo
from sideman.realtime.server.model_store import ModelStore
from sideman.realtime.server.session import Session
from sideman.realtime.takes.recorder import Recorder, new_take_path
from sideman.realtime.takes.take import FORMAT, Header

Result = TypeVar("Result")

_SET_AT_START = ("mqtt", "osc", "controllers", "web", "plugins", "key_model")
_CLOSING_S = 2.0


class ServerCommands:
    """Belongs to the server's loop, and does its disk work on one other thread, in order."""

    def __init__(
        self,
        settings: Settings,
        session: Session,
        rig: PortStatus,
        store: ModelStore,
        now_s: Callable[[], float],
        publish: Callable[[events.Event], None],
    ) -> None:
        self._settings, self._session, self._rig, self._store = settings, session, rig, store
        self._now_s, self._publish = now_s, publish
        self._loop = asyncio.get_running_loop()
        self._disk = ThreadPoolExecutor(1, thread_name_prefix="disk")
        self._recorders: set[Recorder] = set()
        self.presets = presets.preset_names()
        self.preset: str | None = None
        session.engine.styles = store.names()

    def obey(self, command: commands.ServerCommand) -> None:
        session = self._session
        match command:
            case commands.Connect(inputs, output):
                self._rig.connect(inputs, output)
            case commands.Demo(on=True):
                session.engine.obey(self._now_s(), commands.NewSong())
                session.file_player.start(session.engine, self._now_s(), demo())
            case commands.Demo():
                session.file_player.stop(session.engine, self._now_s())
                session.engine.obey(self._now_s(), commands.Stop())
            case commands.Record(on):
                if session.recorder and not on:
                    session.end_take()
                elif not session.recorder and on is not False:
                    self.begin_take()
            case commands.LoadPreset(name):
                self._on_disk(_read_preset, name, self._present(), then=self._apply_preset)
            case commands.SavePreset(name):
                self._on_disk(presets.save_preset, name, self._present(), then=self._saved(name))
            case commands.SaveStyle(name):
                style = session.engine.responder.improviser.as_style(name)
                self._on_disk(self._store.save, name, style, then=self._saved(name))

    def begin_take(self) -> None:
        path = new_take_path(self._settings.recording.path)
        opening = self._session.engine.begin_take(self._now_s())
        header = Header(FORMAT, opening, self._settings.key_model)
        self._session.recorder = recorder = Recorder(path, header, self._now_s, self._take_done)
        self._recorders.add(recorder)

    def remember(self, binding: Binding) -> None:
        self._on_disk(lambda: presets.save_learned(rebound(presets.learned_bindings(), (binding,))))

    def forget(self, action: str) -> None:
        def save_the_rest() -> None:
            learned = presets.learned_bindings()
            if (kept := tuple(own for own in learned if own.action != action)) != learned:
                presets.save_learned(kept)

        self._on_disk(save_the_rest)

    def close(self) -> None:
        """Blocks until what is being saved is whole."""
        for recorder in list(self._recorders):
            recorder.thread.join(_CLOSING_S)
        self._disk.shutdown()

    def _present(self) -> Settings:
        engine, wanted = self._session.engine, self._rig.link.wanted
        ports = replace(self._settings.midi, inputs=wanted.inputs, output=wanted.output)
        return replace(self._settings, controls=engine.controls, input=engine.wiring, midi=ports)

    def _apply_preset(self, read: tuple[str, Settings, Settings]) -> None:
        name, old, new = read
        engine, before = self._session.engine, asdict(old.controls)
        changes = {
            own: value for own, value in asdict(new.controls).items() if value != before[own]
        }
        needs_restart = any(getattr(old, own) != getattr(new, own) for own in _SET_AT_START)
        if "style" in changes and new.controls.style not in engine.styles:
            needs_restart = True
            del changes["style"]
        engine.obey(self._now_s(), commands.SetControls(changes))
        engine.rewire(self._now_s(), new.input)
        self._rig.connect(new.midi.inputs, new.midi.output)
        self.preset = name
        if needs_restart:
            self._session.warn(f"Part of {name!r} applies only at the start: use --preset {name}.")

    def _saved(self, name: str) -> Callable[[None], None]:
        def announce(_: None) -> None:
            self.presets, self._session.engine.styles = presets.preset_names(), self._store.names()
            self._session.tell(events.Notice(self._now_s(), f"Saved {name!r}."))

        return announce

    def _take_done(self, recorder: Recorder, error: SidemanError | None) -> None:
        """On the recorder's thread."""
        if error:
            self._publish(events.Warned(self._now_s(), f"Recording has stopped. {error}"))
        if recorder.path.is_file() and recorder.path.stat().st_size:
            self._publish(events.TakeSaved(self._now_s(), recorder.path.name))
        self._loop.call_soon_threadsafe(self._session.do, self._let_go, recorder)

    def _let_go(self, recorder: Recorder) -> None:
        self._recorders.discard(recorder)
        if self._session.recorder is recorder:
            self._session.end_take()

    def _on_disk(
        self,
        work: Callable[..., Result],
        *arguments: Any,
        then: Callable[[Result], None] = lambda _: None,
    ) -> None:
        def finish(done: Future[Result]) -> None:
            self._loop.call_soon_threadsafe(self._session.do, lambda: then(done.result()))

        self._disk.submit(work, *arguments).add_done_callback(finish)


def _read_preset(name: str, present: Settings) -> tuple[str, Settings, Settings]:
    path = presets.find_preset(name)
    return path.stem, present, presets.with_learned(read_toml(path, Settings, over=present))
