"""What every part has in common."""

import math

from sideman.models.music.timeline import Beat
from sideman.realtime.engine.context import Context
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.output.sinks import Sinks
from sideman.realtime.engine.output.voice import Voice
from sideman.realtime.engine.played import PlayedNote


class Part:
    """Reads the context, and gives its voices notes in beats. Each method acts at `now_s`.

    It reads no clock, and draws its random numbers from a seed, so that a take replays exactly.
    """

    voices: tuple[Voice, ...] = ()

    def __init__(self, context: Context, sinks: Sinks) -> None:
        self._context, self._sinks = context, sinks

    @property
    def wake_s(self) -> float:
        """When `wake` is next due. It is asked after everything that happens, so keep it cheap."""
        return math.inf

    def wake(self) -> None:
        """Must move `wake_s` on."""

    def hear_note(self, note: PlayedNote) -> None:
        """The player has pressed a key, and it has been given to a hand."""

    def hear_beat(self, beat: Beat) -> None:
        """A beat has been counted."""

    def hear_chord(self) -> None:
        """The player's chord has changed."""

    def hear_controls(self, old: Controls) -> None:
        """Some of the controls have changed."""

    def follow_timeline(self) -> None:
        """The beat may have moved."""
        for voice in self.voices:
            voice.follow(self._context.timeline)

    def stand_down(self) -> None:
        """Fall silent, and do not come in again for what has been played so far."""
        for voice in self.voices:
            voice.stop()
