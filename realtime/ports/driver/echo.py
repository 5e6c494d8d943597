"""Telling Sideman's own output, come back through a cable or a DAW, from the player.

A note that matches one just sent proves nothing: players double the answer, and thru repeats
players who repeat themselves. So a match sends a silent probe, and only an input on which that
comes back has its matches dropped. Behind a DAW that passes no probe, a run of notes that all come
back equally late is proof too.
"""

import math
import threading
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field

from sideman.models.music import midi
from sideman.models.music.midi import Message

_WINDOW_S = 0.1  # there and back through a DAW with large audio buffers
_JITTER_S = 0.04  # by which one trip round a loop may outlast another
_REMEMBERED, _REMEMBERED_S = 256, 3 * _WINDOW_S
_TRUSTED_S = 5.0  # after a probe, before the next
_PROBE_PITCH = 127
_KEY_PRESSURE = 0xA0
_PROOF_NOTES, _PROOF_SPREAD_S = 3, 0.015
_LAPSE_NOTES = 8  # that fail to come back, before a loop is taken to have been undone


@dataclass(slots=True)
class _Sent:
    time_s: float
    message: Message
    is_answer_note: bool
    returned_on: set[str] = field(default_factory=set)


@dataclass(slots=True)
class _Input:
    played: set[Message] = field(default_factory=set)  # keys that are down: channel and pitch
    echoing: set[Message] = field(default_factory=set)
    loop_s: float | None = None  # the delay of its loop, if it has one
    delays_s: deque[float] = field(default_factory=lambda: deque(maxlen=_PROOF_NOTES))
    misses: int = 0
    held: list[tuple[float, Message]] = field(default_factory=list)  # until the probe is settled
    probe_channel: int | None = None  # of a probe that is still to be sent
    probed_s: float = -math.inf
    suspect_delay_s: float = 0.0  # of the match that called for the probe


class EchoGuard:
    """Any thread may call it. Each message that is heard goes to `accept` or to `reject`.

    `wake` asks for `advance` to be called, by a thread that may send.
    """

    def __init__(
        self,
        accept: Callable[[float, str, Message], None],
        reject: Callable[[str], None],
        wake: Callable[[], None],
    ) -> None:
        self._accept, self._reject, self._wake = accept, reject, wake
        self._lock = threading.Lock()
        self._sent: deque[_Sent] = deque(maxlen=_REMEMBERED)
        self._inputs: defaultdict[str, _Input] = defaultdict(_Input)
        self._probed_s = -math.inf  # a probe may come back on any input

    def sent(self, time_s: float, message: Message, is_thru: bool) -> None:
        with self._lock:
            self._forget_before(time_s - _REMEMBERED_S)
            self._sent.append(_Sent(time_s, message, not is_thru and _is_strike(message)))

    def hear(self, time_s: float, source: str, message: Message) -> None:
        with self._lock:
            own = self._inputs[source]
            if time_s - self._probed_s < _REMEMBERED_S and _is_probe(message):
                own.loop_s = max(time_s - self._probed_s, own.suspect_delay_s)
                own.misses = 0
                self._release(source, own)
            elif own.held and message[0] < midi.SYSTEM:
                own.held.append((time_s, message))
            else:
                self._judge(time_s, source, own, message)

    def unplug(self, source: str) -> None:
        with self._lock:
            self._inputs.pop(source, None)

    def advance(self, now_s: float) -> tuple[list[Message], float]:
        """Returns the probes to send now, and how long it is until the next call is due."""
        probes: list[Message] = []
        wait_s = math.inf
        with self._lock:
            for source, own in self._inputs.items():
                if (channel := own.probe_channel) is not None:
                    kinds = midi.NOTE_OFF, _KEY_PRESSURE  # a DAW may drop either
                    probes += [(kind | channel, _PROBE_PITCH, 0) for kind in kinds]
                    own.probe_channel, own.probed_s, self._probed_s = None, now_s, now_s
                left_s = own.probed_s + own.suspect_delay_s + _JITTER_S - now_s
                if own.held and left_s <= 0:
                    own.loop_s = None
                    self._release(source, own)
                elif own.held:
                    wait_s = min(wait_s, left_s)
        return probes, wait_s

    def _release(self, source: str, own: _Input) -> None:
        held, own.held = own.held, []
        for time_s, message in held:
            self._judge(time_s, source, own, message)

    def _judge(self, time_s: float, source: str, own: _Input, message: Message) -> None:
        kind, key = message[0] & 0xF0, (message[0] & 0x0F, *message[1:2])
        is_echo = False
        if kind in (midi.NOTE_OFF, midi.NOTE_ON) and not _is_strike(message):
            is_ours = self._match(time_s, source, (midi.NOTE_OFF | key[0], key[1], 0)) is not None
            is_echo = key in own.echoing and (is_ours or key not in own.played)
            (own.echoing if is_echo else own.played).discard(key)
        elif sent := self._match(time_s, source, message):
            delay_s = time_s - sent.time_s
            # Thru must not keep a repeated note waiting, but a key cannot go down twice.
            is_suspect = sent.is_answer_note or (kind == midi.NOTE_ON and key in own.played)
            is_on_time = own.loop_s is not None and delay_s <= own.loop_s + _JITTER_S
            if not is_on_time and message[0] != midi.CLOCK and self._may_probe(time_s, own):
                own.probe_channel = sent.message[0] & 0x0F if kind < midi.SYSTEM else 0
                own.suspect_delay_s = delay_s
                self._wake()
                if is_suspect or own.loop_s is not None:
                    own.held.append((time_s, message))
                    return
            sent.returned_on.add(source)
            if is_suspect:
                self._weigh(own, delay_s)
            # Dropping a repeat of the very last controller loses nothing, and stops it circling.
            is_idle = midi.NOTE_ON < kind < midi.SYSTEM and sent is self._sent[-1]
            is_echo = own.loop_s is not None
            if is_idle and not is_echo:
                return
        if _is_strike(message):
            (own.echoing if is_echo else own.played).add(key)
        if is_echo:
            own.misses = 0
            self._reject(source)
        else:
            self._accept(time_s, source, message)

    def _may_probe(self, time_s: float, own: _Input) -> bool:
        rest_s = _TRUSTED_S if own.loop_s is None else _REMEMBERED_S
        return own.probe_channel is None and time_s - own.probed_s > rest_s

    def _weigh(self, own: _Input, delay_s: float) -> None:
        own.delays_s.append(delay_s)
        is_steady = max(own.delays_s) - min(own.delays_s) < _PROOF_SPREAD_S
        if own.loop_s is None and len(own.delays_s) == _PROOF_NOTES and is_steady:
            own.loop_s = delay_s

    def _match(self, time_s: float, source: str, message: Message) -> _Sent | None:
        """Each message that was sent accounts for one echo on each input."""
        for sent in self._sent:
            if 0 <= time_s - sent.time_s <= _WINDOW_S and source not in sent.returned_on:
                # A DAW may well send an answer back on another channel.
                is_moved = sent.is_answer_note and _is_strike(message)
                if sent.message == message or (is_moved and sent.message[1:] == message[1:]):
                    return sent
        return None

    def _forget_before(self, time_s: float) -> None:
        while self._sent and self._sent[0].time_s < time_s:
            sent = self._sent.popleft()
            for source, own in self._inputs.items() if _is_strike(sent.message) else ():
                if source not in sent.returned_on:
                    own.misses += 1
                    if sent.is_answer_note:
                        own.delays_s.clear()
                    if own.misses >= _LAPSE_NOTES:
                        own.loop_s = None


def _is_strike(message: Message) -> bool:
    return message[0] & 0xF0 == midi.NOTE_ON and message[2] > 0


def _is_probe(message: Message) -> bool:
    is_keyed = message[0] & 0xF0 in (midi.NOTE_OFF, midi.NOTE_ON, _KEY_PRESSURE)
    return is_keyed and message[1] == _PROBE_PITCH and not _is_strike(message)
