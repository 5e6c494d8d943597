"""What an engine starts from."""

from collections.abc import Callable
from dataclasses import dataclass

from msgspec import Struct, field

from sideman.models.accompaniment.harmoniser import Harmoniser
from sideman.models.accompaniment.textures import Textures
from sideman.models.listening.chords.forecast import Progressions
from sideman.models.melody.classifier import Repertoire
from sideman.models.melody.style import Style
from sideman.models.melody.turn import CuePhrase
from sideman.models.music.midi import Message
from sideman.models.rnn.network import Network
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.time.sources import TimeSources


@dataclass(frozen=True)
class Models:
    key: Network
    time: Network
    chords: Network
    hands: Network
    progressions: Progressions
    textures: Textures
    harmoniser: Harmoniser
    style: Callable[[str], Style | Repertoire]  # by its name in the controls


class Opening(Struct, frozen=True):
    """All that is known before a song's first note."""

    seed: int
    controls: Controls = Controls()
    time_s: float = 0.0
    key: str | None = None  # that the player has set
    locked: bool = False
    answers: int = 0  # so far
    sources: TimeSources = field(default_factory=TimeSources)
    pedals: tuple[Message, ...] = ()  # that are down
    phrases: tuple[CuePhrase, ...] = ()  # that have been learned
    follows_silence: bool = False  # so that nothing starts of itself
