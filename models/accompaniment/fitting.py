"""Fitting in with what is being played. Notes are the last few bars', in order, in beats."""

from collections.abc import Sequence
from statistics import fmean

from sideman.models.accompaniment.arranger import Role
from sideman.models.accompaniment.figures import (
    TICKS_PER_BEAT,
    Above,
    Figure,
    Motion,
    Stroke,
    Tone,
    held_chords,
)
from sideman.models.music.timeline import PlannedNote, Timeline

NO_CEILING = 128

_SOFTER = 0.8  # than the melody
_USUAL_VELOCITY = 80
_LOUDNESS_NOTES = 6
_SURE_BEAT = 0.5
_QUICKEST_S, _QUICKEST_PULSE_S = 0.28, 0.42
_SHORTEST_SPAN_S = 2.0
_BASS_TUNE_PITCH = 52  # a melody that lies below this has its chords above it
_HIGHEST_OWN_BASS = 45  # a player whose left hand keeps above this has left room for a bass


def velocity_under(notes: Sequence[PlannedNote]) -> float:
    latest = [note.velocity for note in notes[-_LOUDNESS_NOTES:]]
    return _SOFTER * fmean(latest or [_USUAL_VELOCITY])


def notes_a_second(melody: Sequence[PlannedNote], period_s: float) -> float:
    span_s = period_s * (melody[-1].onset_beats - melody[0].onset_beats) if melody else 0
    return len(melody) / max(span_s, _SHORTEST_SPAN_S)


def ceiling_under(melody: Sequence[PlannedNote]) -> int:
    pitches = [note.pitch for note in melody]
    return min(pitches) - 2 if pitches and fmean(pitches) >= _BASS_TUNE_PITCH else NO_CEILING


def missing_roles(left_hand: Sequence[PlannedNote], bar_beats: int) -> tuple[Role, ...]:
    """Of the bass and the chords, those that a player's own left hand is not giving."""
    has_bass = sum(note.pitch <= _HIGHEST_OWN_BASS for note in left_hand) >= 2
    bars = {note.onset_beats // bar_beats for note in left_hand}
    upper = [note for note in left_hand if note.pitch > _HIGHEST_OWN_BASS + 5]
    has_chords = len(upper) >= 1.5 * len(bars)
    if has_chords:
        return () if has_bass else ("bass",)
    return ("chords",)


def out_of_the_way(figure: Figure) -> Figure:
    """For a busy melody. A bass line or an oom-pah is its pulse, and stays as it is."""
    if figure.motion == Motion.LINE or figure.is_oom_pah:
        return figure
    return figure.thinned(TICKS_PER_BEAT)


def unhurried(figure: Figure, timeline: Timeline) -> Figure:
    """For time that is only heard: quick strokes show up its errors, such as a doubled tempo."""
    gap_s = timeline.period_s * figure.shortest_ticks / TICKS_PER_BEAT
    is_even = len(figure.strokes) * figure.shortest_ticks == figure.beats * TICKS_PER_BEAT
    if gap_s >= _QUICKEST_S or figure.motion == Motion.LINE:
        return figure
    if figure.is_oom_pah and (is_even or timeline.metre.is_compound):
        return figure
    has_quavers = timeline.period_s / 2 >= _QUICKEST_S and not timeline.metre.is_compound
    return figure.thinned(TICKS_PER_BEAT // 2 if has_quavers else TICKS_PER_BEAT)


def for_any_bar(figure: Figure, timeline: Timeline) -> Figure:
    """What sounds right wherever the bar lines really are: a walk, even chords, or held ones."""
    if timeline.beat_confidence < _SURE_BEAT:
        return held_chords(timeline.metre.beats)
    if figure.walks:
        return figure
    beats = range(0, timeline.metre.beats, 1 if timeline.period_s > _QUICKEST_PULSE_S else 2)
    strokes = (
        Stroke(beat * TICKS_PER_BEAT, Tone.NONE if beat else Tone.ROOT, Above.CHORD)
        for beat in beats
    )
    return Figure(tuple(strokes), timeline.metre.beats, Motion.CHORDS)
