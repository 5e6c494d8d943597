"""Telling Sideman's own output, come back through a cable or a DAW, from the player."""

import threading
from collections import deque

from sideman.models.music import midi
from sideman.models.music.midi import Message

_WINDOW_S = 0.1  # there and back through a DAW with large audio buffers
_REMEMBERED = 256


class EchoGuard:
    """The sender's thread tells it what goes out; the inputs' threads ask about what comes in.

    Thru repeats the player, and players repeat themselves: a layered sound, a ratchet, a wavering
    pedal. So until a note has proved that there is a loop, the benefit of the doubt is theirs.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sent: deque[tuple[float, Message]] = deque(maxlen=_REMEMBERED)
        self._played: set[Message] = set()  # the keys that are down, as channel and pitch
        self._echoing: set[Message] = set()
        self.has_echoed = False

    def sent(self, time_s: float, message: Message, is_thru: bool) -> None:
        is_answer_note = not is_thru and message[0] & 0xF0 == midi.NOTE_ON
        with self._lock:
            # A DAW may well send an answer back on another channel.
            self._sent.append((time_s, message[1:] if is_answer_note else message))

    def is_echo(self, time_s: float, message: Message) -> bool:
        kind, key = message[0] & 0xF0, (message[0] & 0x0F, *message[1:2])
        with self._lock:
            if kind == midi.NOTE_OFF or (kind == midi.NOTE_ON and not message[2]):
                is_echo = key in self._echoing and key not in self._played
                (self._echoing if is_echo else self._played).discard(key)
                return is_echo
            if kind != midi.NOTE_ON:
                # Dropping a repeat of the very last message loses nothing.
                is_repeat = bool(self._sent) and self._sent[-1][1] == message
                return (self.has_echoed or is_repeat) and self._was_sent(time_s, message)
            is_suspect = self.has_echoed or key in self._played
            is_echo = self._was_sent(time_s, message[1:]) or (
                is_suspect and self._was_sent(time_s, message)
            )
            (self._echoing if is_echo else self._played).add(key)
            self.has_echoed |= is_echo
            return is_echo

    def _was_sent(self, now_s: float, message: Message) -> bool:
        """Each message that was sent accounts for one echo."""
        while self._sent and self._sent[0][0] < now_s - _WINDOW_S:
            self._sent.popleft()
        for entry in self._sent:
            if entry[1] == message:
                self._sent.remove(entry)
                return True
        return False
