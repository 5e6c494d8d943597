"""The key and its scale: heard, set or locked."""

from collections.abc import Callable

from sideman.models.listening.key.reading import KeyReading
from sideman.models.listening.listener import Listener
from sideman.models.music.scales import Scale
from sideman.realtime.engine import commands, events
from sideman.realtime.engine.opening import Opening

KeyCommand = commands.LockKey | commands.UnlockKey | commands.SetKey


class LiveKey:
    def __init__(
        self, listener: Listener, opening: Opening, publish: Callable[[events.Event], None]
    ) -> None:
        self._listener, self._publish = listener, publish
        self.set_key: str | None = opening.key  # by the player, since their last note
        if opening.key:
            (listener.lock if opening.locked else listener.set_key)(Scale.parse(opening.key))
        self.told = listener.reading.key

    def obey(self, command: KeyCommand) -> None:
        match command:
            case commands.LockKey(key):
                self._listener.lock(Scale.parse(key) if key else None)
            case commands.UnlockKey():
                self._listener.unlock()
            case commands.SetKey(key):
                self.set_key = key
                self._listener.set_key(Scale.parse(key))

    def tell(self, reading: KeyReading, tempo_bpm: float) -> None:
        changed, self.told = reading.key != self.told, reading.key
        self._publish(_key_event(reading, changed, tempo_bpm))


def _key_event(reading: KeyReading, changed: bool, tempo_bpm: float) -> events.KeyHeard:
    key, scale = reading.key, reading.scale
    return events.KeyHeard(
        reading.time_s,
        key=str(key) if key else None,
        tonic=key.tonic_name if key else None,
        tonic_number=key.tonic if key else None,
        mode=key.mode if key else None,
        camelot=key.camelot if key else None,
        confidence=round(reading.confidence, 4),
        major_probability=round(reading.major_probability, 4),
        alternatives=tuple(
            events.Alternative(str(other), round(probability, 4))
            for other, probability in reading.alternatives
        ),
        probabilities=tuple(reading.probabilities.astype(float).round(4).tolist()),
        locked=reading.locked,
        changed=changed,
        tempo_bpm=round(tempo_bpm, 1),
        scale=scale.name if scale else None,
        scale_notes=scale.pitch_classes if scale else (),
    )
