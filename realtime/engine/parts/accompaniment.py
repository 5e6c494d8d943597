"""The bass and the chords: under an answer, under the player, or from a chart on their own.

It wakes for each beat, and plans as far as the end of the chord or the bar.
"""

import math
from collections.abc import Iterable
from itertools import takewhile

from sideman.models.accompaniment.accompanist import Accompanist, DueBeat, PartsPlan
from sideman.models.accompaniment.figure_reading import picked_up
from sideman.models.accompaniment.figures import Figure
from sideman.models.accompaniment.following import Follower, PlayerHeard, breath_beats
from sideman.models.accompaniment.left_hand import LeftHand
from sideman.models.melody.style import Style
from sideman.models.music.chords import PlannedChord
from sideman.models.music.timeline import PlannedNote, Timeline
from sideman.realtime.engine.context import Context
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.opening import Models
from sideman.realtime.engine.output.sinks import Sinks
from sideman.realtime.engine.parts.backing_voices import BackingVoices
from sideman.realtime.engine.parts.line_player import Turn
from sideman.realtime.engine.parts.part import Part
from sideman.realtime.engine.played import PlayedNote

# Where the chords are not known ahead, it waits to hear what the player strikes on the beat, and so
# plays this much behind it: about as far as a pianist's left hand lies behind the right.
_WAIT_S, _BEHIND_S = 0.02, 0.032
_LATEST_S = 0.1  # after a beat, at which it can still be played
_SOON_AFTER_BEATS = 0.3  # a chord that is heard by then is followed at once
_HEARD_BARS, _COMPING_BARS = 3, 1.25


class AccompanimentPart(Part):
    def __init__(self, context: Context, sinks: Sinks, models: Models, seed: int) -> None:
        super().__init__(context, sinks)
        self._models, self._voices = models, BackingVoices(context, sinks)
        self.voices = tuple(self._voices.by_role.values())
        self._accompanist = Accompanist(models.textures.walking, seed)
        self._follower = Follower(models.harmoniser, self._accompanist)
        self._hand = self._hand_of(context.controls.style)
        self._turn: Turn | None = None  # that is to have a left hand
        self._players_figure: Figure | None = None
        self._is_following = context.controls.plays_along  # the player, or the chart
        self._may_go_on_comping = False
        self._done_s, self._due_s = -math.inf, math.inf  # the last beat seen to, and the next
        self._find_next_beat()

    @property
    def wake_s(self) -> float:
        if self._knows_chords(self._due_s) and not self._may_go_on_comping:
            return self._due_s - self._context.notice_s
        return self._due_s + _WAIT_S - self._context.controls.offset_ms / 1000

    def wake(self) -> None:
        self._done_s = self._due_s
        context, turn, beat = self._context, self._turn_at(self._done_s), self._last_beat()
        if turn and not self._comps_in(turn):
            self._play(self._under_answer(beat, turn), beat)
        elif not self._is_following:
            self._rest()
        elif not (context.controls.plays_along and context.bar_at(beat.timeline.origin_s) < 0):
            self._play(self._follower.on_beat(beat, self._heard(beat.timeline)), beat)
            if self._follower.is_over:
                self._is_following = False
                self._rest()
        self._find_next_beat()

    def hear_note(self, note: PlayedNote) -> None:
        self._is_following = self._context.controls.accompany == "always"
        if self._is_following:
            self.follow_timeline()

    def hear_chord(self) -> None:
        context = self._context
        is_soon = 0 < context.now_s - self._done_s < _SOON_AFTER_BEATS * context.timeline.period_s
        if is_soon and self._is_following and not self._knows_chords(self._done_s):
            beat = self._last_beat()
            self._play(self._follower.on_chord(beat, self._heard(beat.timeline)), beat)

    def hear_turn(self, turn: Turn | None) -> None:
        """An answer has begun, moved or bent; or, for None, has been cut off."""
        context, old = self._context, self._turn
        if (
            turn
            and context.controls.accompany != "off"
            and not (old and old.left_hand is turn.left_hand)
        ):
            left_hand = _in_beats(turn.left_hand, turn.cue_timeline, context.now_s)
            self._players_figure = picked_up(
                left_hand, turn.cue_timeline.metre, turn.cue_timeline.swing
            )
            self._hand = self._hand_of(turn.answer.style)
        wishes = ("auto", "answers", "always") if self._players_figure else ("answers", "always")
        self._turn = turn if context.controls.accompany in wishes else None
        if old and not self._turn and not self._is_following:
            self._rest()
        self.follow_timeline()

    def hear_controls(self, old: Controls) -> None:
        new = self._context.controls
        if new.accompany != old.accompany:
            self._is_following = new.accompany == "always"
            self._turn = None if new.accompany == "off" else self._turn
            if not (self._is_following or self._turn):
                self._rest()
        self._is_following |= new.plays_along and not old.plays_along
        if new.style != old.style:
            self._hand = self._hand_of(new.style)
        self._voices.stop(if_muted=True)
        self._find_next_beat()

    def follow_timeline(self) -> None:
        turn = self._turn_at(self._done_s)
        self._voices.follow(self._as_played(turn.timeline if turn else self._context.timeline))
        self._find_next_beat()

    def stand_down(self) -> None:
        self._turn, self._is_following, self._due_s = None, False, math.inf
        self._rest()

    def resume(self) -> bool:
        """Bring back a play-along that was stopped. Returns whether there was one."""
        was_stopped = self._context.controls.plays_along and not self._is_following
        self._is_following |= was_stopped
        self._find_next_beat()
        return was_stopped

    def _find_next_beat(self) -> None:
        context, turn, timeline = self._context, self._turn, self._context.timeline
        half_beat_s = timeline.period_s / 2
        from_s = max(self._done_s + half_beat_s, context.now_s - _LATEST_S)
        is_under_way = self._is_following and context.is_counting
        self._due_s = timeline.next_s(from_s) if is_under_way else math.inf
        own_s = max(turn.timeline.next_s(from_s), turn.timeline.origin_s) if turn else math.inf
        is_first = own_s < self._due_s + half_beat_s or self._turn_at(self._due_s)
        if is_first and self._turn_at(own_s):
            self._due_s = own_s
        # A left hand that plays right up to an answer may yet strike on its first beat.
        is_entry = bool(turn and abs(turn.timeline.beats(self._due_s)) < 0.5)
        self._may_go_on_comping = is_entry and any(
            note.release_s > self._due_s - timeline.period_s
            for note in context.comping(_COMPING_BARS * timeline.bar_s)
        )

    def _turn_at(self, beat_s: float) -> Turn | None:
        turn = self._turn
        return (
            turn if turn and -0.5 < turn.timeline.beats(beat_s) < turn.answer.beats - 0.5 else None
        )

    def _comps_in(self, turn: Turn) -> bool:
        """Whether the player's left hand is down, or has been struck since the cue."""
        recent = self._context.comping(_COMPING_BARS * turn.timeline.bar_s)
        since_s = turn.timeline.time_s(-0.2)
        is_striking = self._may_go_on_comping and bool(self._context.unsettled)
        return is_striking or any(
            one.release_s == math.inf or one.onset_s > since_s for one in recent
        )

    def _knows_chords(self, beat_s: float) -> bool:
        return bool(self._context.controls.chart.strip() or self._turn_at(beat_s))

    def _as_played(self, timeline: Timeline) -> Timeline:
        behind_s = 0 if self._knows_chords(self._done_s) else _BEHIND_S
        return timeline._replace(origin_s=timeline.origin_s + behind_s)

    def _last_beat(self) -> DueBeat:
        turn = self._turn_at(self._done_s)
        timeline = turn.timeline if turn else self._context.timeline
        count = round(timeline.beats(self._done_s))
        place = count % timeline.metre.beats
        scale = turn.answer.scale if turn else self._context.scale
        return DueBeat(
            place, timeline._replace(origin_s=timeline.time_s(count - place)), scale, self._hand
        )

    def _heard(self, timeline: Timeline) -> PlayerHeard:
        context, controls = self._context, self._context.controls
        from_s = context.now_s - _HEARD_BARS * breath_beats(timeline) * timeline.period_s
        recent = [*takewhile(lambda note: note.onset_s > from_s, reversed(context.notes))][::-1]
        return PlayerHeard(
            _in_beats((note for note in recent if note.is_melody), timeline),
            _in_beats((note for note in recent if not note.is_melody), timeline),
            _in_beats(context.unsettled, timeline),
            context.chord,
            context.chords_ahead(timeline, 2) or (),
            bool(controls.chart.strip()),
            controls.plays_along,
        )

    def _under_answer(self, beat: DueBeat, turn: Turn) -> PartsPlan | None:
        first = round(turn.timeline.beats(beat.timeline.origin_s))
        line = [PlannedNote(on - first, off - first, *rest) for on, off, *rest in turn.answer.notes]
        chords = [PlannedChord(at - first, chord) for at, chord in turn.answer.chords]
        if self._is_following and self._context.controls.chart.strip():  # the band goes on
            ahead = self._context.chords_ahead(beat.timeline, 2) or chords
            return self._accompanist.under_line(beat, line, ahead, None, closes=False)
        self._follower.take_as_ended()
        return self._accompanist.under_line(beat, line, chords, self._players_figure, closes=True)

    def _play(self, plan: PartsPlan | None, beat: DueBeat) -> None:
        if plan:
            self._voices.play(plan, self._as_played(beat.timeline), beat.place, beat.scale)

    def _rest(self) -> None:
        self._voices.stop()
        self._accompanist.rest()
        self._follower.stop()

    def _hand_of(self, shipped_name: str) -> LeftHand:
        """The style's own, if it was learned from a player's files."""
        style = self._models.style(self._context.controls.style)
        if not isinstance(style, Style):
            return self._models.textures.hand(shipped_name)
        return style.left_hand or self._models.textures.hand(style.card.name)


def _in_beats(
    notes: Iterable[PlayedNote], timeline: Timeline, until_s: float = math.inf
) -> list[PlannedNote]:
    beats = timeline.beats
    return [
        PlannedNote(beats(own.onset_s), beats(min(own.release_s, until_s)), own.pitch, own.velocity)
        for own in notes
    ]
