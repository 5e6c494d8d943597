"""Turns what several inputs send into one clean stream, in which every note begun is ended.

After it, a release is always a note-off, no key is pressed twice, and mode messages have become
the releases that they stand for.
"""

from sideman.models.listening.false_notes import DOUBLE_S
from sideman.models.music import midi
from sideman.models.music.midi import PEDALS, Message, is_release


class Merger:
    def __init__(self) -> None:
        self._owed: dict[Message, set[str]] = {}  # each release still to come, and from where
        self._struck_s: dict[Message, float] = {}  # each key, by its release

    def merge(self, time_s: float, message: Message, source: str) -> list[Message]:
        kind, channel = message[0] & 0xF0, message[0] & 0x0F
        if kind in (midi.NOTE_ON, midi.NOTE_OFF):
            release = (midi.NOTE_OFF | channel, message[1], 0)
            if is_release(message):
                return self._settle([release], source)
            is_down = release in self._owed
            self._owed.setdefault(release, set()).add(source)
            if is_down and time_s - self._struck_s[release] <= DOUBLE_S:
                return []  # one keyboard on two ports
            self._struck_s[release] = time_s
            return [release, message] if is_down else [message]
        if kind == midi.CONTROL_CHANGE and message[1] in PEDALS:
            return self._pedal(message, source)
        if kind == midi.CONTROL_CHANGE and message[1] >= midi.ALL_SOUND_OFF:
            return self._mode(message, source)
        return [message]

    def release(self, source: str | None = None) -> list[Message]:
        """Lift the keys and pedals of one input, or of all."""
        if source is None:
            owed, self._owed = sorted(self._owed), {}
            return owed
        return self._settle(sorted(self._owed), source)

    def lift_pedals(self) -> list[Message]:
        lifts = [owed for owed in self._owed if owed[0] & 0xF0 == midi.CONTROL_CHANGE]
        for lift in lifts:
            del self._owed[lift]
        return lifts

    def _pedal(self, message: Message, source: str) -> list[Message]:
        status, pedal, value = message
        if value:
            self._owed.setdefault((status, pedal, 0), set()).add(source)
        else:
            self._owed.pop((status, pedal, 0), None)
        return [message]

    def _mode(self, message: Message, source: str) -> list[Message]:
        status, mode, _ = message
        if mode == midi.RESET_CONTROLLERS:
            return [*self._settle([(status, pedal, 0) for pedal in PEDALS], source), message]
        if mode == midi.LOCAL_CONTROL:
            return []
        note_off = midi.NOTE_OFF | status & 0x0F
        releases = self._settle([owed for owed in self._owed if owed[0] == note_off], source)
        # Only "all sound off" means more than its releases: it also cuts what the pedals hold.
        return [*releases, message] if mode == midi.ALL_SOUND_OFF else releases

    def _settle(self, releases: list[Message], source: str) -> list[Message]:
        """Those of `releases` that `source` was the last to owe."""
        settled = []
        for release in releases:
            if source in (holders := self._owed.get(release, set())):
                holders.remove(source)
                if not holders:
                    del self._owed[release]
                    settled.append(release)
        return settled
