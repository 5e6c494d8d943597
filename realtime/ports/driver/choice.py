"""Which ports to use when none is named: those that the player turns out to be playing."""

from collections import Counter, deque
from collections.abc import Sequence

from sideman.models.music import midi
from sideman.models.music.midi import Message
from sideman.realtime.ports import names

_RECENT_NOTES = 16
_LEAD = 3  # times the notes, before the output moves: two keyboards played together keep theirs
_IDLE_NOTES = 64  # played elsewhere, before a silent input is left to other programs


class UnaidedChoice:
    """`hear` may be called from any thread. `is_frugal` where a port serves one program only."""

    def __init__(self, is_frugal: bool, output: str | None = None) -> None:
        self._is_frugal, self._output = is_frugal, output
        self._recent: deque[str] = deque(maxlen=_RECENT_NOTES)  # the source of each note
        self._note_count = 0
        self._arrivals: dict[str, int] = {}  # the count of notes when each input was first seen
        self.used: set[str] = set()
        self.let_go: tuple[str, ...] = ()

    def hear(self, source: str, message: Message) -> None:
        if message[0] != midi.ACTIVE_SENSING:
            self.used.add(source)
        is_note = message[0] & 0xF0 == midi.NOTE_ON and message[2]
        if is_note and message[0] & 0x0F != midi.DRUM_CHANNEL:
            self._recent.append(source)
            self._note_count += 1

    def inputs(self, available: Sequence[str], outputs: Sequence[str]) -> list[str]:
        chosen = names.choose_inputs(available, outputs)
        if self._is_frugal:
            self._arrivals = {name: self._arrivals.get(name, self._note_count) for name in chosen}
            is_playing = not self.used.isdisjoint(chosen)
            self.let_go = tuple(
                name
                for name, count in self._arrivals.items()
                if is_playing and name not in self.used and self._note_count - count >= _IDLE_NOTES
            )
        return [name for name in chosen if name not in self.let_go]

    def output(self, available: Sequence[str], inputs: Sequence[str]) -> str | None:
        """A synth is kept for as long as it is there. Otherwise it follows the playing."""
        if self._output not in available:
            self._output = names.choose_output(available, inputs)
        if not names.is_synth(self._output or ""):
            notes: Counter[str | None] = Counter()
            for source, count in Counter(self._recent.copy()).items():
                if sound := names.own_sound(source, available):
                    notes[sound] += count
            for sound, count in notes.most_common(1):
                if count > _LEAD * notes[self._output]:
                    self._output = sound
        return self._output
