"""What the bass and the chords play from a beat on, once the chords are decided.

Everything is counted from the bar line before that beat, which is its timeline's origin.
"""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from sideman.models.accompaniment import fitting
from sideman.models.accompaniment.arranger import ROLES, Arranger, Role, Room
from sideman.models.accompaniment.figures import Figure, Motion, held_chords
from sideman.models.accompaniment.left_hand import LeftHand
from sideman.models.hypernetwork.library import Library
from sideman.models.music.chords import Chord, PlannedChord
from sideman.models.music.scales import Scale
from sideman.models.music.timeline import PlannedNote, Timeline

_SURE_OF_BAR, _LOST_BAR = 0.4, 0.2  # it plays a figure from the first until the second
_BUSY_NOTES_A_S, _CALM_NOTES_A_S = 3.5, 2.5
_SECTION_BARS = 8  # after which a breath in the melody may bring a new figure
_PHRASE_BARS = 4  # it thins out or fills in only between these
_TRIADS = {"7": "maj", "maj7": "maj", "maj6": "maj", "min7": "min", "min6": "min"}  # to end on
_SAME_TEMPO = 1.25
_PUSH_BEATS = 0.6  # a last note this much before a beat belongs to that beat


class DueBeat(NamedTuple):
    place: int  # in the bar, from 0
    timeline: Timeline
    scale: Scale | None
    hand: LeftHand


class PartsPlan(NamedTuple):
    """From the beat to the end of the chord or the bar, in place of what was planned before."""

    chord: Chord | None
    notes: dict[Role, list[PlannedNote]]


def standing(chords: Sequence[PlannedChord], beat: int) -> Chord | None:
    return next((one.chord for one in reversed(chords) if round(one.beat) <= beat), None)


class Accompanist:
    """A method that returns None leaves the last plan to go on."""

    def __init__(self, walking: Library, seed: int) -> None:
        self._rng = Random(seed)
        self._arranger = Arranger(walking, self._rng)
        self.chord: Chord | None = None
        self._drawn: tuple[Figure, DueBeat] | None = None
        self._figure_bars = 0
        self._is_busy = self._is_sure = False
        self._playing: tuple[Figure, tuple[Role, ...]] | None = None
        self._place = self._planned_until = 0

    def rest(self) -> None:
        """The parts have been stopped, so whatever comes next is struck afresh."""
        self._playing = None

    def under_player(
        self,
        beat: DueBeat,
        melody: Sequence[PlannedNote],
        left_hand: Sequence[PlannedNote],
        chords: Sequence[PlannedChord],
        *,
        is_held: bool = False,
    ) -> PartsPlan | None:
        """`left_hand` is empty unless the player is keeping one up."""
        timeline, bar_beats = beat.timeline, beat.timeline.metre.beats
        roles = fitting.missing_roles(left_hand, bar_beats) if left_hand else ROLES
        if beat.place == 0:
            self._is_sure = timeline.bar_confidence >= (
                _LOST_BAR if self._is_sure else _SURE_OF_BAR
            )
        elif self._playing and left_hand:
            roles = self._playing[1]
        figure = self._own_figure(beat, melody)
        if timeline.bar_confidence < 1:
            figure = fitting.unhurried(figure, timeline)
        if not self._is_sure:
            figure = fitting.for_any_bar(figure, timeline)
        if is_held or (roles == ("chords",) and not figure.has_chords):
            figure = held_chords(bar_beats)
        ceiling = fitting.ceiling_under(melody)
        if roles == ("bass",):
            ceiling = min(note.pitch for note in left_hand) - 2
        return self._plan(
            beat, figure, chords, fitting.velocity_under(melody or left_hand), ceiling, roles
        )

    def under_line(
        self,
        beat: DueBeat,
        line: Sequence[PlannedNote],
        chords: Sequence[PlannedChord],
        figure: Figure | None,
        *,
        closes: bool,
    ) -> PartsPlan | None:
        """Under a melody that is known ahead, in a given figure or else in the style's."""
        place, bar_beats = beat.place, beat.timeline.metre.beats
        if closes:
            chords = _steadied(chords, bar_beats, line[-1].onset_beats + _PUSH_BEATS)
        end = min((one.beat for one in chords if place < one.beat < bar_beats), default=bar_beats)
        near = [note for note in line if note.release_beats > place and note.onset_beats < end]
        near = near or [min(line, key=lambda note: abs(note.onset_beats - place))]
        if figure is None:
            figure = self._own_figure(
                beat, [one for one in line if abs(one.onset_beats) < bar_beats]
            )
        if closes and chords and place >= max(line[-1].onset_beats - _PUSH_BEATS, chords[-1].beat):
            is_line, figure = figure.motion == Motion.LINE, figure.held()
            if last := chords[-1].chord:
                quality = last.quality if is_line else _TRIADS.get(last.quality, last.quality)
                chords = [PlannedChord(place, Chord(last.root, quality))]
            if self._playing == (figure, ROLES) and line[-1].release_beats < place + 1:
                return None  # the line has ended, and its last chord is not struck again
        return self._plan(
            beat, figure, chords, fitting.velocity_under(near), fitting.ceiling_under(near), ROLES
        )

    def _own_figure(self, beat: DueBeat, melody: Sequence[PlannedNote]) -> Figure:
        """It is kept for a section, as a player would keep it."""
        timeline = beat.timeline
        self._figure_bars += beat.place == 0
        is_between_phrases = beat.place == 0 and self._figure_bars % _PHRASE_BARS == 1
        if is_between_phrases:
            limit = _CALM_NOTES_A_S if self._is_busy else _BUSY_NOTES_A_S
            self._is_busy = fitting.notes_a_second(melody, timeline.period_s) > limit
        figure: Figure | None = None
        motion = None
        if self._drawn and _is_same_music(self._drawn[1], beat):
            figure = self._drawn[0]
            breathes = not any(-1.8 < note.onset_beats < -0.2 for note in melody)
            if is_between_phrases and self._figure_bars > _SECTION_BARS and breathes:
                motion = figure.motion
                figure = None
        if figure is None:
            figure = beat.hand.draw(timeline.metre, timeline.tempo_bpm, self._rng, motion)
            self._drawn, self._figure_bars = (figure, beat), 1
        return fitting.out_of_the_way(figure) if self._is_busy else figure

    def _plan(
        self,
        beat: DueBeat,
        figure: Figure,
        chords: Sequence[PlannedChord],
        velocity: float,
        ceiling: int,
        roles: tuple[Role, ...],
    ) -> PartsPlan | None:
        place, timeline, chord = beat.place, beat.timeline, standing(chords, beat.place)
        is_unbroken = self._playing == (figure, roles) and place in (0, self._place + 1)
        goes_on = is_unbroken and chord == self.chord and 0 < place < self._planned_until
        self.chord, self._playing, self._place = chord, (figure, roles), place
        if goes_on:
            return None
        if not (is_unbroken and chord):
            self._arranger.lift()
        coming = next(
            (one for one in chords if round(one.beat) > place and one.chord != chord), None
        )
        self._planned_until = round(coming.beat) if coming else timeline.metre.beats
        if chord is None:
            return PartsPlan(None, {role: [] for role in ROLES})
        scale = beat.scale or Scale(chord.root, "major")
        room = Room(timeline.metre, scale, velocity, ceiling, timeline.swing, roles)
        return PartsPlan(chord, self._arranger.play(place, figure, chord, coming, room))


def _steadied(
    chords: Sequence[PlannedChord], bar_beats: int, last_beat: float
) -> list[PlannedChord]:
    """Up to a last beat. Chords heard in an arpeggio flicker, so each waits for a strong beat."""
    kept = [one for one in chords if one.beat <= last_beat]
    if bar_beats < 3:
        return kept
    waiting = (
        PlannedChord(round(at) + round(at) % bar_beats % 2, chord) for at, chord in kept[:-1]
    )
    by_beat = {one.beat: one for one in waiting if one.beat < kept[-1].beat}
    return [*by_beat.values(), *kept[-1:]]


def _is_same_music(old: DueBeat, new: DueBeat) -> bool:
    is_same_tempo = 1 / _SAME_TEMPO < old.timeline.period_s / new.timeline.period_s < _SAME_TEMPO
    return is_same_tempo and (old.hand, old.timeline.metre) == (new.hand, new.timeline.metre)
