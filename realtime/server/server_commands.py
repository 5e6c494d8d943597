"""Carries out the commands for ports, takes and the demo."""

import asyncio
from collections.abc import Callable

from sideman.models.errors import SidemanError
from sideman.realtime.config.settings import Settings
from sideman.realtime.engine import commands, events
from sideman.realtime.ports.status import PortStatus
from sideman.realtime.server.demo import demo
from sideman.realtime.server.session import Session
from sideman.realtime.takes.recorder import Recorder, new_take_path
from sideman.realtime.takes.take import FORMAT, Header

_CLOSING_S = 2.0


class ServerCommands:
    """Belongs to the server's loop."""

    def __init__(
        self,
        settings: Settings,
        session: Session,
        rig: PortStatus,
        now_s: Callable[[], float],
        publish: Callable[[events.Event], None],
    ) -> None:
        self._settings, self._session, self._rig = settings, session, rig
        self._now_s, self._publish = now_s, publish
        self._loop = asyncio.get_running_loop()
        self._recorders: set[Recorder] = set()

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

    def begin_take(self) -> None:
        path = new_take_path(self._settings.recording.path)
        opening = self._session.engine.begin_take(self._now_s())
        header = Header(FORMAT, opening, self._settings.key_model)
        self._session.recorder = recorder = Recorder(path, header, self._now_s, self._take_done)
        self._recorders.add(recorder)

    def close(self) -> None:
        """Blocks until what is being saved is whole."""
        for recorder in list(self._recorders):
            recorder.thread.join(_CLOSING_S)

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
