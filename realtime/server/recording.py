"""Starting and ending takes, which changes nothing that the engine does."""

from collections import defaultdict, deque
from collections.abc import Callable
from operator import itemgetter

from msgspec.structs import replace

from sideman.models.errors import SidemanError
from sideman.realtime.config.settings import Settings
from sideman.realtime.engine import events
from sideman.realtime.engine.opening import Opening
from sideman.realtime.engine.output.schedule import Order, PartName, Reset
from sideman.realtime.engine.output.sinks import Entry
from sideman.realtime.takes.header import FORMAT, StoredOpening, TakeHeader
from sideman.realtime.takes.recorder import Happening, Recorder, new_take_path
from sideman.realtime.takes.take import SongSoFar

_CLOSING_S = 30.0


class Recording:
    """Belongs to the server's loop, but calls `publish` and `ended` from a take's own thread."""

    _song: SongSoFar

    def __init__(
        self,
        settings: Settings,
        portable: Callable[[str], str],
        now_s: Callable[[], float],
        publish: Callable[[events.Event], None],
        ended: Callable[[], None],
    ) -> None:
        self._settings, self._portable = settings, portable
        self._now_s, self._publish, self._ended = now_s, publish, ended
        self._recorder: Recorder | None = None
        self._finishing: list[Recorder] = []
        # What is under way when a take begins. An order leaves the first notes of the one before.
        self._orders: dict[PartName, deque[tuple[float, Order]]] = defaultdict(
            lambda: deque(maxlen=2)
        )
        self._key: events.KeyHeard | None = None

    @property
    def name(self) -> str | None:
        """The file of the take under way."""
        recorder = self._recorder
        return recorder.path.name if recorder and not recorder.has_failed else None

    def begin_song(self, opening: Opening) -> None:
        self._song = SongSoFar(opening)

    def note_entry(self, time_s: float, entry: Entry) -> None:
        self._song.add(time_s, entry)
        self._add(time_s, entry)

    def note_order(self, time_s: float, order: Order) -> None:
        if not isinstance(order, Reset):
            self._orders[order.part].append((time_s, order))
            self._add(time_s, order)

    def note_event(self, event: events.Event) -> None:
        if isinstance(event, events.KeyHeard) and event.changed:
            self._key = event
            self._add(event.time_s, event)
        elif isinstance(event, events.BeatHeard | events.ChordHeard):
            self._add(event.time_s, event)

    def begin(self, time_s: float) -> None:
        """`time_s` is the engine's, so that no entry can come before it."""
        path, opening = new_take_path(self._settings.recording.path), self._song.opening
        controls = replace(opening.controls, style=self._portable(opening.controls.style))
        stored = StoredOpening.of(replace(opening, controls=controls))
        files = {name: str(file) for name, file in self._settings.model_files.items()}
        header = TakeHeader(FORMAT, stored, files.pop("key_model", ""), time_s, files)
        under_way: list[tuple[float, Happening]] = [(time_s, self._key)] if self._key else []
        under_way += sorted(
            (own for last in self._orders.values() for own in last), key=itemgetter(0)
        )
        earlier = bytes(self._song.track.unwritten)
        self._recorder = Recorder(path, header, earlier, under_way, self._now_s, self._done)
        self._finishing = [
            *(own for own in self._finishing if own.thread.is_alive()),
            self._recorder,
        ]

    def end(self) -> None:
        if recorder := self._recorder:
            self._recorder = None
            recorder.end(self._now_s())

    def close(self) -> None:
        """Blocks until every take is whole."""
        for recorder in self._finishing:
            recorder.thread.join(_CLOSING_S)

    def _add(self, time_s: float, happening: Happening) -> None:
        if self._recorder and not self._recorder.has_failed:
            self._recorder.add(time_s, happening)

    def _done(self, recorder: Recorder, error: SidemanError | None) -> None:
        if error:
            self._publish(events.Warned(self._now_s(), f"Recording has stopped. {error}"))
        if recorder.path.is_file():
            self._publish(events.TakeSaved(self._now_s(), recorder.path.name))
        self._ended()
