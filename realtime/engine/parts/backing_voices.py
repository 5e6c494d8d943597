"""The voices of the bass and the chords, each with its channel, level and mute."""

from sideman.models.accompaniment.accompanist import PartsPlan
from sideman.models.accompaniment.arranger import ROLES, Role
from sideman.models.music.scales import Scale
from sideman.models.music.timeline import Timeline
from sideman.realtime.engine.context import Context
from sideman.realtime.engine.events import PartPlanned
from sideman.realtime.engine.output.sinks import Sinks
from sideman.realtime.engine.output.voice import Voice

_GAINS = 0.2, 1.8  # at the lowest level and the highest


class BackingVoices:
    def __init__(self, context: Context, sinks: Sinks) -> None:
        self._context, self._sinks = context, sinks
        self.by_role = {role: Voice(role, context, sinks) for role in ROLES}
        self._chord: str | None = None

    def play(
        self, plan: PartsPlan, timeline: Timeline, from_beat: int, scale: Scale | None
    ) -> None:
        self._chord = plan.chord.harte(scale.key if scale else None) if plan.chord else None
        for role, voice in self.by_role.items():
            channel, gain = self._mix(role)
            notes = [
                note._replace(velocity=min(max(round(note.velocity * gain), 1), 127))
                for note in plan.notes[role]
                if gain
            ]
            if notes or self._is_sounding(voice):
                voice.plan(timeline, notes, channel, from_beat)
                self._tell(role)

    def follow(self, timeline: Timeline) -> None:
        for role, voice in self.by_role.items():
            if self._is_sounding(voice) and voice.follow(timeline):
                self._tell(role)

    def stop(self, *, if_muted: bool = False) -> None:
        for role, voice in self.by_role.items():
            if self._is_sounding(voice) and not (if_muted and self._mix(role)[1]):
                voice.stop()
                self._sinks.publish(PartPlanned(self._context.now_s, role, (), stopped=True))

    def _mix(self, role: Role) -> tuple[int, float]:
        """Its channel, and what its velocities are multiplied by."""
        controls = self._context.controls
        channel, level, is_muted = {
            "bass": (controls.bass_channel, controls.bass_level, controls.bass_mute),
            "chords": (controls.chords_channel, controls.chords_level, controls.chords_mute),
        }[role]
        gain = _GAINS[0] + level * (_GAINS[1] - _GAINS[0])
        return channel or controls.channel, 0 if is_muted or controls.mute else gain

    def _is_sounding(self, voice: Voice) -> bool:
        return voice.silent_s >= self._context.now_s

    def _tell(self, role: Role) -> None:
        notes = self.by_role[role].to_come()
        self._sinks.publish(PartPlanned(self._context.now_s, role, notes, chord=self._chord))
