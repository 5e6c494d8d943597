"""Playing a figure on chords. Beats count from a bar line."""

import math
from collections.abc import Iterator, Sequence
from random import Random
from typing import Literal, NamedTuple

from sideman.models.accompaniment.figures import (
    TICKS_PER_BEAT,
    Above,
    Figure,
    Hold,
    Motion,
    Stroke,
    Tone,
    semitones,
)
from sideman.models.accompaniment.voicing import LOWEST_THIRD, voice
from sideman.models.accompaniment.walking import Footing, walk
from sideman.models.hypernetwork.library import Library
from sideman.models.music.chords import Chord, PlannedChord
from sideman.models.music.scales import Scale
from sideman.models.music.timeline import Metre, PlannedNote

Role = Literal["bass", "chords"]
ROLES: tuple[Role, ...] = ("bass", "chords")

_LOWEST_BASS = 28  # a double bass's bottom string
_LOWEST_FIFTH = 35
_BASS_PITCHES = {Motion.CHORDS: 42, Motion.BROKEN: 43, Motion.LINE: 39}
_ALBERTI_PITCH, _CHORD_PITCH = 52, 59
_LOWEST_CEILING = 55  # under a lower melody there is no room for a chord
_SHORT_SHARE, _GAP_BEATS = 0.5, 0.03
_CHORD_LOUDNESS = 0.88  # several notes together are louder than one


class Room(NamedTuple):
    """What the accompaniment must fit in with."""

    metre: Metre
    scale: Scale
    velocity: float
    ceiling: int = 128  # it stays below this pitch
    swing: float = 0.5
    roles: tuple[Role, ...] = ROLES


class Arranger:
    """It remembers where its hands are, so that each chord leads to the next."""

    def __init__(self, walking: Library, rng: Random) -> None:
        self._walking, self._rng = walking, rng
        self._chord: Chord | None = None
        self._voicing: tuple[int, ...] = ()
        self._bass = self._line = self._step = 0
        self._is_on_fifth = (
            False  # an oom-pah's bass takes the fifth in every second bar of a chord
        )
        self._figure_start = 0  # the beat of the bar from which the figure is being played

    def lift(self) -> None:
        """After a rest, the next chord is struck afresh."""
        self._chord = None

    def play(
        self, beat: int, figure: Figure, chord: Chord, coming: PlannedChord | None, room: Room
    ) -> dict[Role, list[PlannedNote]]:
        """From a beat until the bar ends, or until `coming`, which is the next chord if known."""
        notes: dict[Role, list[PlannedNote]] = {role: [] for role in ROLES}
        end = beat - beat % room.metre.beats + room.metre.beats
        if coming and coming.beat > end:
            coming = PlannedChord(end, chord)
        for each in range(beat, max(round(coming.beat), beat + 1) if coming else end):
            for role, note in self._play_beat(each, figure, chord, coming, room):
                notes[role].append(note)
        return {role: _without_overlaps(own) for role, own in notes.items()}

    def _play_beat(
        self, beat: int, figure: Figure, chord: Chord, coming: PlannedChord | None, room: Room
    ) -> Iterator[tuple[Role, PlannedNote]]:
        place = beat % room.metre.beats
        is_new, self._chord = chord != self._chord, chord
        if is_new or place == 0:
            self._bass = self._placed_bass(chord, figure, room)
            self._figure_start = place if figure.motion == Motion.BROKEN else 0
        end = max(round(coming.beat), beat + 1) if coming else beat - place + room.metre.beats
        strokes = self._strokes_left(figure, place, end - beat, is_new)
        if place == 0:
            has_one_bass = sum(bool(stroke.tone) for stroke in figure.strokes) == 1
            alternates = figure.is_oom_pah and has_one_bass and room.roles == ROLES
            self._is_on_fifth = alternates and not (is_new or self._is_on_fifth)
            if self._is_on_fifth and strokes and strokes[0].tone:
                strokes[0] = strokes[0]._replace(tone=Tone.FIFTH_BELOW)
        for at, stroke in enumerate(strokes):
            if stroke.tick >= TICKS_PER_BEAT:
                break
            later = strokes[at + 1 :]
            onset = beat + _swung(stroke.tick, room)
            velocity = room.velocity * stroke.loudness
            for role, pitches, hold, enders in self._struck(
                stroke, later, figure, chord, coming, end - beat, room
            ):
                if role not in room.roles:
                    continue
                stops = enders if hold == Hold.RINGING else later
                release = beat + _swung(stops[0].tick, room) if stops else end
                if hold == Hold.SHORT:
                    release = onset + _SHORT_SHARE * min(release - onset, 1.5)
                softened = velocity * (_CHORD_LOUDNESS if role == "chords" else 1)
                for pitch in pitches:
                    yield (
                        role,
                        PlannedNote(
                            onset, release - _GAP_BEATS, pitch, min(max(round(softened), 1), 127)
                        ),
                    )

    def _strokes_left(
        self, figure: Figure, place: int, beats_left: int, is_new: bool
    ) -> list[Stroke]:
        """Until the chord or the bar ends, in ticks from this beat. A new chord is struck."""
        first = (place - self._figure_start) % figure.beats * TICKS_PER_BEAT
        strokes = [
            stroke._replace(tick=stroke.tick + start)
            for start in range(-first, beats_left * TICKS_PER_BEAT, figure.beats * TICKS_PER_BEAT)
            for stroke in figure.strokes
            if 0 <= stroke.tick + start < beats_left * TICKS_PER_BEAT
        ]
        if not is_new:
            return strokes
        if not strokes or strokes[0].tick:
            strokes.insert(0, Stroke(0, Tone.NONE, Above.NONE))
        opening = strokes[0]
        if figure.has_bass and opening.tone != Tone.ROOT:
            opening = opening._replace(tone=Tone.ROOT, tone_hold=figure.strokes[0].tone_hold)
        is_unheard = not any(stroke.above == Above.CHORD for stroke in strokes)
        if figure.has_chords and figure.motion != Motion.BROKEN and is_unheard:
            opening = opening._replace(above=Above.CHORD, chord_hold=Hold.RINGING)
        return [opening, *strokes[1:]]

    def _struck(
        self,
        stroke: Stroke,
        later: list[Stroke],
        figure: Figure,
        chord: Chord,
        coming: PlannedChord | None,
        beats_left: int,
        room: Room,
    ) -> Iterator[tuple[Role, Sequence[int], Hold, list[Stroke]]]:
        """Each hand's pitches, with the later strokes that would end them if they ring."""
        is_line = figure.motion == Motion.LINE
        chords = [one for one in later if one.above == Above.CHORD]
        if stroke.tone:
            pitches = [self._single(stroke.tone, figure, chord, coming, beats_left, room)]
            if stroke.above > Above.CHORD:
                second = pitches[0] + semitones(Tone[stroke.above.name], chord, room.scale)
                pitches += [second] * (second < room.ceiling)
            if is_line or stroke.tone <= Tone.ROOT:
                basses = [one for one in later if one.tone and (is_line or one.tone <= Tone.ROOT)]
                yield "bass", pitches, stroke.tone_hold, basses
            else:
                again = sorted(chords + [one for one in later if one.tone == stroke.tone])
                yield "chords", pitches, stroke.tone_hold, again
        if stroke.above == Above.CHORD:
            if figure.motion == Motion.BROKEN:
                chords = sorted(chords + [one for one in later if one.tone > Tone.ROOT])
            yield "chords", self._voiced(chord, figure, room), stroke.chord_hold, chords

    def _single(
        self,
        tone: Tone,
        figure: Figure,
        chord: Chord,
        coming: PlannedChord | None,
        beats_left: int,
        room: Room,
    ) -> int:
        pitch = self._bass
        if tone == Tone.WALK:
            footing = Footing(
                self._line or pitch, self._step, chord, coming and coming.chord, beats_left
            )
            pitch = walk(self._walking, footing, room.scale, _usual_bass(figure, room), self._rng)
        elif tone != Tone.ROOT:
            pitch = self._tone_pitch(tone, figure, chord, room)
        self._step, self._line = pitch - self._line, pitch
        return pitch

    def _tone_pitch(self, tone: Tone, figure: Figure, chord: Chord, room: Room) -> int:
        """In its own octave, or else in the nearest that is under the melody and out of the mud."""
        bass, ceiling = self._bass, max(room.ceiling, _LOWEST_CEILING)
        written = bass + semitones(tone, chord, room.scale)
        fifth = bass + semitones(Tone.FIFTH, chord)
        lowest = _LOWEST_FIFTH if tone == Tone.FIFTH_BELOW else bass + 1
        if figure.motion != Motion.LINE and tone != Tone.FIFTH_BELOW and bass < LOWEST_THIRD:
            lowest = bass + 5
        choices = (written, written + 12, written - 12, written - 24, fifth)
        return next((pitch for pitch in choices if lowest <= pitch < ceiling), bass)

    def _placed_bass(self, chord: Chord, figure: Figure, room: Room) -> int:
        usual = _usual_bass(figure, room)
        last, pull = (self._line, 2.0) if figure.walks else (self._bass, 0.3)
        reach = max(semitones(stroke.tone, chord) for stroke in figure.strokes)

        lowest = LOWEST_THIRD if _is_close(figure) else _LOWEST_BASS

        def cost(pitch: int) -> float:
            crowding = max(pitch + max(reach, 5 * figure.has_chords) + 1 - room.ceiling, 0)
            faults = 20 * (pitch >= room.ceiling) + 6 * (pitch < lowest) + min(crowding, 6)
            return abs(pitch - usual) + pull * abs(pitch - (last or pitch)) + faults

        return min(range(_LOWEST_BASS + (chord.bass - _LOWEST_BASS) % 12, 66, 12), key=cost)

    def _voiced(self, chord: Chord, figure: Figure, room: Room) -> tuple[int, ...]:
        floor = self._bass + (7 if self._bass < LOWEST_THIRD else 1) if figure.has_bass else 0
        ceiling = max(room.ceiling, _LOWEST_CEILING)
        usual = min(figure.chord_pitch or _CHORD_PITCH, ceiling - 4)
        if figure.walks:
            chord = _with_a_fourth_note(chord, room.scale)
        self._voicing = voice(chord, figure.chord_size, usual, floor, ceiling, self._voicing)
        return self._voicing


def _without_overlaps(notes: Sequence[PlannedNote]) -> list[PlannedNote]:
    """A key is let go before it is struck again, or its release would end the later note."""
    next_onsets: dict[int, float] = {}
    kept = []
    for note in reversed(notes):
        release = min(note.release_beats, next_onsets.get(note.pitch, math.inf) - _GAP_BEATS)
        next_onsets[note.pitch] = note.onset_beats
        if release > note.onset_beats:
            kept.append(note._replace(release_beats=release))
    return kept[::-1]


def _with_a_fourth_note(chord: Chord, scale: Scale) -> Chord:
    """As a triad is played over a walking bass. A sixth is safe under a melody on the root."""
    is_dominant = scale.name == "blues" or (chord.root + 11) % 12 not in chord.scale(scale)
    richer = {"maj": "7" if is_dominant else "maj6", "min": "min7"}
    return Chord(chord.root, richer.get(chord.quality, chord.quality))


def _is_close(figure: Figure) -> bool:
    """An arpeggio with a third just above its bass, as Alberti's has."""
    return figure.motion == Motion.BROKEN and any(one.tone == Tone.THIRD for one in figure.strokes)


def _usual_bass(figure: Figure, room: Room) -> float:
    usual = _ALBERTI_PITCH if _is_close(figure) else _BASS_PITCHES[figure.motion]
    return max(min(figure.bass_pitch or usual, room.ceiling - 8), _LOWEST_BASS + 6)


def _swung(tick: int, room: Room) -> float:
    """In beats. Only the quaver between two beats of simple time is delayed."""
    beat, within = divmod(tick, TICKS_PER_BEAT)
    if room.metre.is_compound or within % 3:
        return tick / TICKS_PER_BEAT
    return beat + (0, room.swing / 2, room.swing, (1 + room.swing) / 2)[within // 3]
