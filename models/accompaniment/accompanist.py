"""What the bass and the chords do on each beat, under the player or under an answer.

Everything is counted from the bar line before that beat, which is its timeline's origin.
"""

import math
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from sideman.models.accompaniment import fitting
from sideman.models.accompaniment.arranger import ROLES, Arranger, Role, Room
from sideman.models.accompaniment.figures import Figure, held_chords
from sideman.models.accompaniment.harmoniser import Harmoniser, moment_at
from sideman.models.accompaniment.left_hand import LeftHand
from sideman.models.accompaniment.tune_memory import TuneMemory, beat_contents
from sideman.models.hypernetwork.library import Library
from sideman.models.music.chords import Chord, PlannedChord
from sideman.models.music.scales import Scale
from sideman.models.music.timeline import PlannedNote, Timeline

_SURE_OF_BAR, _LOST_BAR = 0.5, 0.35  # it plays a figure from the first until the second
_BUSY_NOTES_A_S, _CALM_NOTES_A_S = 3.5, 2.5
_SECTION_BARS = 8  # after which a breath in the melody may bring a new figure
_SAME_TEMPO = 1.25


class DueBeat(NamedTuple):
    place: int  # in the bar, from 0
    timeline: Timeline
    scale: Scale | None
    hand: LeftHand


class PartsPlan(NamedTuple):
    """From the beat to the end of the chord or the bar, in place of what was planned before."""

    chord: Chord | None
    notes: dict[Role, list[PlannedNote]]


class Accompanist:
    """A method that returns None leaves the last plan to go on."""

    def __init__(self, harmoniser: Harmoniser, walking: Library, seed: int) -> None:
        self._harmoniser, self._rng = harmoniser, Random(seed)
        self._arranger, self._tune = Arranger(walking, self._rng), TuneMemory()
        self._chord: Chord | None = None
        self._chord_beats = 0
        self._figure: Figure | None = None
        self._drawn_for: DueBeat | None = None
        self._figure_bars = 0
        self._is_busy = self._is_sure = False
        self._planned: tuple[object, ...] = ()
        self._place = self._planned_until = 0

    def rest(self) -> None:
        """The parts have been stopped, so whatever comes next is struck afresh."""
        self._planned = ()
        self._arranger.lift()

    def hear_beat(self, melody: Sequence[PlannedNote], place: int) -> None:
        """The beat before `place` is over."""
        self._tune.add_beat(beat_contents(melody[-12:], place - 1))
        self._chord_beats += 1

    def harmonise(self, beat: DueBeat, melody: Sequence[PlannedNote]) -> Chord | None:
        if not (beat.scale and melody):
            return self._chord
        moment = moment_at(beat.place, beat.place, beat.timeline.metre, beat.scale, melody)
        moment = moment._replace(chord=self._chord, chord_beats=self._chord_beats)
        return self._harmoniser.choose(moment, self._tune)

    def under_player(
        self,
        beat: DueBeat,
        melody: Sequence[PlannedNote],
        left_hand: Sequence[PlannedNote],
        chords: Sequence[PlannedChord],
    ) -> PartsPlan | None:
        """`left_hand` is empty unless the player is keeping one up."""
        timeline, bar_beats = beat.timeline, beat.timeline.metre.beats
        self._is_sure = timeline.bar_confidence >= (_LOST_BAR if self._is_sure else _SURE_OF_BAR)
        figure = self._own_figure(beat, melody) if self._is_sure else held_chords(bar_beats)
        roles = fitting.missing_roles(left_hand, bar_beats) if left_hand else ROLES
        if roles == ("chords",) and not figure.has_chords:
            figure = held_chords(bar_beats)
        ceiling = fitting.ceiling_under(melody)
        if roles == ("bass",):
            ceiling = min(note.pitch for note in left_hand) - 2
        velocity = fitting.velocity_under(melody or left_hand)
        return self._plan(beat, figure, chords, velocity, ceiling, roles)

    def last_chord(
        self, beat: DueBeat, melody: Sequence[PlannedNote], chord: Chord | None
    ) -> PartsPlan | None:
        """Held to the bar's end: `chord`, or else home if the melody has come to a note of it."""
        if chord is None and beat.scale and melody:
            home = Chord(beat.scale.tonic, "min" if beat.scale.key.mode == "minor" else "maj")
            chord = home if melody[-1].pitch % 12 in home.pitch_classes else self._chord
        figure, chords = held_chords(beat.timeline.metre.beats), [PlannedChord(0, chord)]
        return self._plan(
            beat, figure, chords, fitting.velocity_under(melody), fitting.ceiling_under(melody[-8:])
        )

    def under_line(
        self,
        beat: DueBeat,
        line: Sequence[PlannedNote],
        chords: Sequence[PlannedChord],
        figure: Figure | None,
        closes: bool,
    ) -> PartsPlan | None:
        """Under a melody that is known ahead, in a given figure or else in the style's."""
        bar_beats = beat.timeline.metre.beats
        near = [
            note
            for note in line
            if note.release_beats > beat.place and note.onset_beats < bar_beats + 1
        ] or line[-1:]
        if figure is None:
            figure = self._own_figure(
                beat, [note for note in line if -bar_beats <= note.onset_beats < bar_beats]
            )
        if closes and beat.place >= max(line[-1].onset_beats - 0.6, chords[-1].beat):
            if figure.held() in self._planned and line[-1].release_beats < beat.place + 1:
                return None  # the line has ended, and the last chord is not struck again
            figure = figure.held()
        return self._plan(
            beat, figure, chords, fitting.velocity_under(near), fitting.ceiling_under(near)
        )

    def _own_figure(self, beat: DueBeat, melody: Sequence[PlannedNote]) -> Figure:
        """It is kept for a section, as a player would keep it, and changes only at a bar line."""
        timeline, old = beat.timeline, self._drawn_for
        if beat.place == 0:
            self._figure_bars += 1
            span_s = (
                max(timeline.period_s * (melody[-1].onset_beats - melody[0].onset_beats), 2)
                if melody
                else 2
            )
            self._is_busy = len(melody) / span_s > (
                _CALM_NOTES_A_S if self._is_busy else _BUSY_NOTES_A_S
            )
        is_kept = (
            old is not None
            and (old.hand, old.timeline.metre) == (beat.hand, timeline.metre)
            and abs(math.log(old.timeline.period_s / timeline.period_s)) < math.log(_SAME_TEMPO)
        )
        breathes = not any(-1.8 < note.onset_beats < -0.2 for note in melody)
        is_new_section = beat.place == 0 and self._figure_bars > _SECTION_BARS and breathes
        if self._figure is None or not is_kept or is_new_section:
            motion = self._figure.motion if self._figure and is_kept else None
            self._figure = beat.hand.draw(timeline.metre, timeline.tempo_bpm, self._rng, motion)
            self._drawn_for, self._figure_bars = beat, 1
        return fitting.out_of_the_way(self._figure) if self._is_busy else self._figure

    def _plan(
        self,
        beat: DueBeat,
        figure: Figure,
        chords: Sequence[PlannedChord],
        velocity: float,
        ceiling: int,
        roles: tuple[Role, ...] = ROLES,
    ) -> PartsPlan | None:
        place, timeline = beat.place, beat.timeline
        chord = next((one.chord for one in reversed(chords) if round(one.beat) <= place), None)
        coming = next(
            (one for one in chords if round(one.beat) > place and one.chord != chord), None
        )
        if chord != self._chord:
            self._chord, self._chord_beats = chord, 0
        goes_on = place > 0 and place == self._place + 1 and self._planned == (chord, figure, roles)
        if (self._planned and self._planned[1:3] != (figure, roles)) or place not in (
            0,
            self._place + 1,
        ):
            self._arranger.lift()
        self._place, self._planned = place, (chord, figure, roles)
        if goes_on and place < self._planned_until:
            return None
        self._planned_until = round(coming.beat) if coming else timeline.metre.beats
        if chord is None:
            self._arranger.lift()
            return PartsPlan(None, {role: [] for role in ROLES})
        scale = beat.scale or Scale(chord.root, "major")
        room = Room(timeline.metre, scale, velocity, ceiling, timeline.swing, roles)
        return PartsPlan(chord, self._arranger.play(place, figure, chord, coming, room))
