"""All that a part may know of the present. Listening writes it, and parts only read it."""

from collections.abc import Sequence
from typing import Protocol

from sideman.models.listening.key.reading import KeyReading
from sideman.models.music.scales import Scale
from sideman.models.music.timeline import Timeline
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.played import PlayedNote

NOTICE_S = 0.03  # between planning a note and its time, which leaves room for a late wake-up


class Context(Protocol):
    @property
    def now_s(self) -> float: ...

    @property
    def controls(self) -> Controls: ...

    @property
    def timeline(self) -> Timeline:
        """The beat and the bar, whichever source they come from."""

    @property
    def key(self) -> KeyReading: ...

    @property
    def scale(self) -> Scale | None:
        """None until there is a key."""

    @property
    def notes(self) -> Sequence[PlayedNote]:
        """The player's latest, oldest first."""

    @property
    def held(self) -> Sequence[PlayedNote]:
        """Those whose keys are down, oldest first."""

    @property
    def notice_s(self) -> float:
        """How long before a note is heard it must be planned."""
