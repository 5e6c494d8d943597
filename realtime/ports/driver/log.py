"""A record of what crossed the ports, as lines such as `12.345678 in 90 3C 50`."""

from collections import deque
from contextlib import suppress
from pathlib import Path

from sideman.models.music.midi import Message


class MessageLog:
    """Any thread may add to it. With no path, it keeps nothing."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._waiting: deque[tuple[float, str, Message]] = deque(maxlen=None if path else 0)

    def add(self, time_s: float, direction: str, message: Message) -> None:
        self._waiting.append((time_s, direction, message))

    def flush(self) -> None:
        entries = [self._waiting.popleft() for _ in range(len(self._waiting))]
        if entries:
            # A full disk must not cost the player their ports.
            with suppress(OSError), Path(self._path).open("a", encoding="ascii") as file:
                for time_s, direction, message in entries:
                    file.write(f"{time_s:.6f} {direction} {bytes(message).hex(' ').upper()}\n")


def read_log(path: Path) -> list[tuple[float, str, Message]]:
    lines = (line.split(maxsplit=2) for line in path.read_text(encoding="ascii").splitlines())
    return [(float(time_s), way, tuple(bytes.fromhex(sent))) for time_s, way, sent in lines]
