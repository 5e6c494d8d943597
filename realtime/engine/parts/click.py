"""The click: a wood block on each beat, and a higher one on the first of the bar."""

import math

from sideman.models.music.timeline import PlannedNote
from sideman.realtime.engine.context import Context
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.events import PartPlanned
from sideman.realtime.engine.output.sinks import Sinks
from sideman.realtime.engine.output.voice import Voice
from sideman.realtime.engine.parts.part import Part

_DOWNBEAT, _OTHER_BEATS = (76, 112), (77, 80)  # General MIDI's wood blocks, and their velocities
_LENGTH_BEATS = 0.125
_AHEAD_S = 0.06  # beyond the usual notice, for a page that has to schedule its own sound


class ClickPart(Part):
    def __init__(self, context: Context, sinks: Sinks) -> None:
        super().__init__(context, sinks)
        self.voices = (Voice("click", context, sinks),)
        self._clicked_s = -math.inf

    @property
    def wake_s(self) -> float:
        context = self._context
        if not (context.controls.click and context.is_counting):
            return math.inf
        return self._next_s() - context.notice_s - _AHEAD_S

    def wake(self) -> None:
        context, timeline, (voice,) = self._context, self._context.timeline, self.voices
        self._clicked_s = self._next_s()
        beat = round(timeline.beats(self._clicked_s))
        sound = _OTHER_BEATS if beat % timeline.metre.beats else _DOWNBEAT
        note = PlannedNote(beat, beat + _LENGTH_BEATS, *sound)
        voice.plan(timeline, [note], context.controls.click_channel, beat)
        self._sinks.publish(PartPlanned(context.now_s, "click", voice.to_come()))

    def hear_controls(self, old: Controls) -> None:
        if old.click and not self._context.controls.click:
            self.voices[0].stop()
            self._sinks.publish(PartPlanned(self._context.now_s, "click", (), stopped=True))

    def follow_timeline(self) -> None:
        """Each click is planned too late to need moving."""

    def stand_down(self) -> None:
        """It goes on for as long as there is a beat to count."""

    def _next_s(self) -> float:
        timeline = self._context.timeline
        return timeline.next_s(max(self._context.now_s, self._clicked_s + timeline.period_s / 2))
