"""Playing a figure on chords. Beats count from a bar line."""

import math
from collections.abc import Callable, Iterator, Sequence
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

    def lift(self) -> None:
        """After a rest, the next chord is struck afresh."""
        self._chord = None

    def play(
        self, beat: int, figure: Figure, chord: Chord, coming: PlannedChord | None, room: Room
    ) -> dict[Role, list[PlannedNote]]:
        """From a beat until the bar ends, or until `coming`, which is the next chord if known."""
        place = beat % room.metre.beats
        end = beat - place + room.metre.beats
        if coming and coming.beat > end:
            coming = PlannedChord(end, chord)
        beats = max(round(coming.beat) - beat, 1) if coming else end - beat
        is_new, self._chord = chord != self._chord, chord
        self._bass = self._placed_bass(chord, figure, room)
        strokes = _strokes(figure, 0 if figure.motion == Motion.BROKEN else place, beats, is_new)
        if place == 0:
            has_one_bass = sum(bool(stroke.tone) for stroke in figure.strokes) == 1
            alternates = has_one_bass and figure.is_oom_pah and room.roles == ROLES
            self._is_on_fifth = alternates and not (is_new or self._is_on_fifth)
            if self._is_on_fifth and strokes and strokes[0].tone:
                strokes[0] = strokes[0]._replace(tone=Tone.FIFTH_BELOW)
        if "chords" in room.roles and figure.has_chords:
            self._voicing = self._voiced(chord, figure, room)
        notes: dict[Role, list[PlannedNote]] = {role: [] for role in ROLES}
        for at, stroke in enumerate(strokes):
            later, onset = strokes[at + 1 :], beat + _swung(stroke.tick, room)
            beats_left = beats - stroke.tick // TICKS_PER_BEAT
            for role, pitches, hold, ends in self._struck(
                stroke, figure, chord, coming, beats_left, room
            ):
                stop = next((one for one in later if hold != Hold.RINGING or ends(one)), None)
                release = beat + (_swung(stop.tick, room) if stop else beats)
                if hold == Hold.SHORT:
                    release = onset + _SHORT_SHARE * min(release - onset, 1.5)
                loudness = stroke.loudness * (_CHORD_LOUDNESS if role == "chords" else 1)
                velocity = min(max(round(room.velocity * loudness), 1), 127)
                notes[role] += [
                    PlannedNote(onset, release - _GAP_BEATS, one, velocity) for one in pitches
                ]
        return {
            role: _without_overlaps(notes[role]) if role in room.roles else [] for role in ROLES
        }

    def _struck(
        self,
        stroke: Stroke,
        figure: Figure,
        chord: Chord,
        coming: PlannedChord | None,
        beats_left: int,
        room: Room,
    ) -> Iterator[tuple[Role, Sequence[int], Hold, Callable[[Stroke], bool]]]:
        """Each hand's pitches, with a test of whether a later stroke ends them if they ring."""
        is_line, is_broken = figure.motion == Motion.LINE, figure.motion == Motion.BROKEN

        def is_bass(other: Stroke) -> bool:
            return bool(other.tone) and (is_line or other.tone <= Tone.ROOT)

        def is_upper(other: Stroke) -> bool:
            return other.above == Above.CHORD or (is_broken and other.tone > Tone.ROOT)

        if stroke.tone:
            pitches = [self._single(stroke.tone, figure, chord, coming, beats_left, room)]
            if stroke.above > Above.CHORD:
                second = pitches[0] + semitones(Tone[stroke.above.name], chord, room.scale)
                pitches += [second] * (second < room.ceiling)
            if is_bass(stroke):
                in_bass = 2 if is_line or stroke.above == Above.OCTAVE else 1
                yield "bass", pitches[:in_bass], stroke.tone_hold, is_bass
                yield "chords", pitches[in_bass:], stroke.tone_hold, is_bass
            else:
                yield "chords", pitches, stroke.tone_hold, lambda other: other.above == Above.CHORD
        if stroke.above == Above.CHORD:
            yield "chords", self._voicing, stroke.chord_hold, is_upper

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
        reach = semitones(max(stroke.tone for stroke in figure.strokes), chord)

        lowest = LOWEST_THIRD if _is_close(figure) else _LOWEST_BASS

        def cost(pitch: int) -> float:
            crowding = max(pitch + max(reach, 5 * figure.has_chords) + 1 - room.ceiling, 0)
            faults = 20 * (pitch >= room.ceiling) + 6 * (pitch < lowest) + min(crowding, 6)
            return abs(pitch - usual) + pull * abs(pitch - (last or pitch)) + faults

        return min(range(_LOWEST_BASS + (chord.bass - _LOWEST_BASS) % 12, 66, 12), key=cost)

    def _voiced(self, chord: Chord, figure: Figure, room: Room) -> tuple[int, ...]:
        floor = self._bass + (7 if self._bass < LOWEST_THIRD else 1) if figure.has_bass else 0
        ceiling = max(room.ceiling, _LOWEST_CEILING)
        usual = min(round(figure.chord_pitch or _CHORD_PITCH), ceiling - 4)
        if figure.walks:
            chord = _with_a_fourth_note(chord, room.scale)
        return voice(chord, figure.chord_size, usual, floor, ceiling, self._voicing)


def _strokes(figure: Figure, first_beat: int, beats: int, is_new: bool) -> list[Stroke]:
    """So many beats of a figure, in ticks from the first. A new chord is struck at once."""
    first, span = first_beat % figure.beats * TICKS_PER_BEAT, beats * TICKS_PER_BEAT
    strokes = [
        Stroke(stroke.tick + start, *stroke[1:]) if start else stroke
        for start in range(-first, span, figure.beats * TICKS_PER_BEAT)
        for stroke in figure.strokes
        if 0 <= stroke.tick + start < span
    ]
    if not is_new:
        return strokes
    if not strokes or strokes[0].tick:
        strokes.insert(0, Stroke(0, Tone.NONE, Above.NONE))
    opening = strokes[0]
    if opening.tone != Tone.ROOT and figure.has_bass:
        opening = opening._replace(tone=Tone.ROOT, tone_hold=figure.strokes[0].tone_hold)
    is_unheard = not any(stroke.above == Above.CHORD for stroke in strokes)
    if is_unheard and figure.has_chords and figure.motion != Motion.BROKEN:
        opening = opening._replace(above=Above.CHORD, chord_hold=Hold.RINGING)
    return [opening, *strokes[1:]]


def _without_overlaps(notes: Sequence[PlannedNote]) -> list[PlannedNote]:
    """A key is let go before it is struck again, or its release would end the later note."""
    next_onsets: dict[int, float] = {}
    kept = []
    for note in reversed(notes):
        latest = next_onsets.get(note.pitch, math.inf) - _GAP_BEATS
        next_onsets[note.pitch] = note.onset_beats
        if latest > note.onset_beats:
            kept.append(
                note._replace(release_beats=latest) if latest < note.release_beats else note
            )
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
