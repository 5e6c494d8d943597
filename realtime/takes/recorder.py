"""Writes one take as it is played, on a thread of its own so that no disk can delay the music."""

import itertools
import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from sideman.models.errors import SidemanError
from sideman.models.music.keys import Key
from sideman.models.music.midi import Message
from sideman.models.music.timeline import Beat, Metre
from sideman.realtime.engine import events
from sideman.realtime.engine.engine import TICKS_PER_S
from sideman.realtime.engine.output.schedule import TRACK_NAMES, Order, PartName
from sideman.realtime.engine.output.sinks import Entry
from sideman.realtime.midi_file.metas import PLAYER_TRACK
from sideman.realtime.takes import take
from sideman.realtime.takes.grid import on_grid
from sideman.realtime.takes.growing_file import GrowingFile, replace_take
from sideman.realtime.takes.header import TakeHeader
from sideman.realtime.takes.transcript import Transcript

Happening = Entry | Order | events.KeyHeard | events.ChordHeard | events.BeatHeard

_FLUSH_S = 0.25
_SETTLED_S = 0.1  # an input that was stamped this long ago has reached the engine


def new_take_path(folder: Path) -> Path:
    """Claims a name that no other take has, even one begun by another Sideman this second."""
    stem = f"take-{datetime.now():%Y-%m-%d-%H%M%S}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            path = folder / (f"{stem}.mid" if number == 1 else f"{stem}-{number}.mid")
            try:
                path.touch(exist_ok=False)
                break
            except FileExistsError:
                continue
    except OSError as error:
        raise SidemanError(f"Cannot record into {folder}: {error.strerror}.") from error
    return path


class Recorder:
    """`done` is called from the thread, with the error if the disk ended the take early."""

    def __init__(
        self,
        path: Path,
        header: TakeHeader,
        earlier: bytes,
        under_way: Iterable[tuple[float, Happening]],
        now_s: Callable[[], float],
        done: Callable[["Recorder", SidemanError | None], None],
    ) -> None:
        self.path, self.has_failed = path, False
        self._now_s, self._done, self._start_s = now_s, done, header.start_s
        self._transcript = Transcript(self._write_part)
        self._waiting = deque(under_way)
        self._beats: list[Beat] = []
        self._end_s, self._is_heard = 0.0, False
        self._ended = threading.Event()
        self.thread = threading.Thread(None, self._run, "recorder", (header, earlier), daemon=True)
        self.thread.start()

    def add(self, time_s: float, happening: Happening) -> None:
        self._waiting.append((time_s, happening))

    def end(self, time_s: float) -> None:
        self._end_s = time_s
        self._ended.set()

    def _run(self, header: TakeHeader, earlier: bytes) -> None:
        self._tracks = take.new_tracks(header, earlier)
        file = GrowingFile(self.path, list(self._tracks.values()), take.TICKS_PER_BEAT)
        try:
            while not self._ended.is_set():
                settled_s = self._now_s() - _SETTLED_S
                self._catch_up()
                self._transcript.advance(settled_s)
                file.flush(self._tick(settled_s))
                self._ended.wait(_FLUSH_S)
            self._catch_up()
            self._transcript.close(self._end_s)
            replace_take(
                self.path, on_grid(file.close(self._tick(self._end_s)), self._beats, self._is_heard)
            )
        except Exception as fault:  # whatever it is, the file is whole and the player must be told
            error = fault if isinstance(fault, SidemanError) else SidemanError(f"{fault!r}.")
            self.has_failed = True
            with suppress(OSError):
                if not self.path.stat().st_size:
                    self.path.unlink()
            self._done(self, error)
        else:
            self._done(self, None)

    def _catch_up(self) -> None:
        while self._waiting:
            time_s, happening = self._waiting.popleft()
            keys, tick = self._tracks[take.KEYS_TRACK], self._tick(time_s)
            if isinstance(happening, events.KeyHeard):
                if happening.key:
                    keys.add(tick, take.key_signature(Key.parse(happening.key)))
            elif isinstance(happening, events.ChordHeard):
                keys.add(tick, take.marker(happening.name or "N.C."))
            elif isinstance(happening, events.BeatHeard):
                self._is_heard |= happening.confidence < 1
                metre = Metre.parse(happening.metre)
                self._beats.append(Beat(time_s - self._start_s, happening.place, metre))
            elif isinstance(happening, Order):
                self._transcript.take(time_s, happening)
            else:
                self._tracks[PLAYER_TRACK].add(tick, take.entry_event(happening))

    def _write_part(self, part: PartName, time_s: float, message: Message) -> None:
        if time_s >= self._start_s:
            self._tracks[TRACK_NAMES[part]].add(self._tick(time_s), bytes(message))

    def _tick(self, time_s: float) -> int:
        return round((time_s - self._start_s) * TICKS_PER_S)
