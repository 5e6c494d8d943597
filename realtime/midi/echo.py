"""Telling Sideman's own output, come back through a cable or a DAW, from the player."""

import threading
from collections import deque

from sideman.models import midi
from sideman.models.midi import Message

_WINDOW_S = 0.06  # there and back through two large audio buffers
_REMEMBERED = 2048


class EchoGuard:
    """The sender's thread tells it what goes out; the inputs' threads ask about what comes in."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sent: deque[tuple[float, Message]] = deque(maxlen=_REMEMBERED)
        self._heard: deque[tuple[float, Message]] = deque(maxlen=_REMEMBERED)
        self._echoing: set[tuple[int, int]] = set()  # channels and pitches, until their release
        self.has_echoed = False

    def sent(self, time_s: float, message: Message) -> None:
        with self._lock:
            # Thru copies keep their channel, so the same note on another one is a layered sound.
            # An answer has no such twin, and may well come back on another channel.
            is_thru = _take(self._heard, time_s, message)
            self._sent.append((time_s, message if is_thru else _on_any_channel(message)))

    def is_echo(self, time_s: float, message: Message) -> bool:
        kind, channel = message[0] & 0xF0, message[0] & 0x0F
        with self._lock:
            if kind == midi.NOTE_OFF or (kind == midi.NOTE_ON and not message[2]):
                was_echoing = (channel, message[1]) in self._echoing
                self._echoing.discard((channel, message[1]))
                return was_echoing
            if kind == midi.NOTE_ON:
                is_echo = _take(self._sent, time_s, message) or _take(
                    self._sent, time_s, _on_any_channel(message)
                )
                (self._echoing.add if is_echo else self._echoing.discard)((channel, message[1]))
                self.has_echoed |= is_echo
            else:
                # A wheel or pedal often passes one value twice. Until a note has proved that there
                # is a loop, only a repeat of the very last message is dropped, which loses nothing.
                suspect = self.has_echoed or (bool(self._sent) and self._sent[-1][1] == message)
                is_echo = suspect and _take(self._sent, time_s, message)
            if not is_echo:
                self._heard.append((time_s, message))
            return is_echo


def _on_any_channel(message: Message) -> Message:
    return message[1:] if message[0] & 0xF0 == midi.NOTE_ON else message


def _take(recent: deque[tuple[float, Message]], now_s: float, message: Message) -> bool:
    while recent and recent[0][0] < now_s - _WINDOW_S:
        recent.popleft()
    for entry in recent:
        if entry[1] == message:
            recent.remove(entry)
            return True
    return False
