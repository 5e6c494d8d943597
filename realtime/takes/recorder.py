"""Writes one take as it is played, on a thread of its own so that no disk can delay the music."""

import itertools
import threading
from collections import deque
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from sideman.models.errors import SidemanError
from sideman.models.music.keys import Key
from sideman.models.music.midi import Message
from sideman.realtime.engine.engine import TICKS_PER_S
from sideman.realtime.engine.output.schedule import Order
from sideman.realtime.engine.output.sinks import Entry
from sideman.realtime.takes import take
from sideman.realtime.takes.growing_file import GrowingFile
from sideman.realtime.takes.transcript import Transcript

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
        header: take.Header,
        now_s: Callable[[], float],
        done: Callable[["Recorder", SidemanError | None], None],
    ) -> None:
        self.path = path
        self._now_s, self._done = now_s, done
        self._start_s = header.opening.time_s
        self._keys, self._player, self._sideman = tracks = take.new_tracks(header)
        self._file = GrowingFile(path, tracks, take.TICKS_PER_BEAT)
        self._transcript = Transcript(self._write_answer)
        self._waiting: deque[tuple[float, Entry | Order | Key]] = deque()
        self._end_s = 0.0
        self._ended = threading.Event()
        if header.opening.key:
            self.add(self._start_s, Key.parse(header.opening.key))
        self.thread = threading.Thread(target=self._run, name="recorder", daemon=True)
        self.thread.start()

    def add(self, time_s: float, happening: Entry | Order | Key) -> None:
        self._waiting.append((time_s, happening))

    def end(self, time_s: float) -> None:
        self._end_s = time_s
        self._ended.set()

    def _run(self) -> None:
        try:
            while not self._ended.is_set():
                settled_s = self._now_s() - _SETTLED_S
                self._catch_up()
                self._transcript.advance(settled_s)
                self._file.flush(self._tick(settled_s))
                self._ended.wait(_FLUSH_S)
            self._catch_up()
            self._transcript.close(self._end_s)
            self._file.close(self._tick(self._end_s))
        except SidemanError as error:
            self._done(self, error)
        else:
            self._done(self, None)

    def _catch_up(self) -> None:
        while self._waiting:
            time_s, happening = self._waiting.popleft()
            if isinstance(happening, Key):
                self._keys.add(self._tick(time_s), take.key_signature(happening))
            elif isinstance(happening, Order):
                self._transcript.take(time_s, happening)
            else:
                self._player.add(self._tick(time_s), take.entry_event(happening))

    def _write_answer(self, time_s: float, message: Message) -> None:
        self._sideman.add(self._tick(time_s), bytes(message))

    def _tick(self, time_s: float) -> int:
        return round((time_s - self._start_s) * TICKS_PER_S)
