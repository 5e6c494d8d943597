"""The outline of a line: all that is settled before its first note is chosen."""

import math
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from sideman.models.melody.compose.harmony import chords_as_cued
from sideman.models.melody.compose.rules import NEVER
from sideman.models.melody.cue_reading import Manner, WrittenCue, key_and_tones, move_into_scale
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.quantising import NEAREST_SPAN, STRAIGHT
from sideman.models.melody.notation.staff import (
    MEMORY_NOTES,
    PHRASE_BARS,
    TICKS_PER_BEAT,
    Staff,
)
from sideman.models.melody.turn import AnswerControls, CuePhrase, Place
from sideman.models.music.chords import PlannedChord
from sideman.models.music.scales import Scale
from sideman.models.music.timeline import Metre, Timeline

_PLAIN_CUES_STRAYING = -1.5
_PLAIN_LEAP, _SOLO_LEAP, _PLAIN_RUN = 5, 9, 2  # in semitones, and in notes
_HABIT_TIMES = 8
_REACH = 5  # semitones beyond the player's range
_NARROWEST_RANGE = 18
_LONGEST_MATCHED_BARS, _LONG_CUES_BARS = 12, 8  # a whole song is not answered with another
_SOLO_RANGE = (65, 79)  # before `_REACH`
_SOLO_TOUCH, _SOLO_ACCENT, _SOLO_SPREAD = 0.93, 4.0, 7.0
_HARDEST_SWING = 0.72
_SOLO_ENTRIES = (0.0, 0.0, 0.0, -1.0, 1.0)  # in beats


class Rhythms(NamedTuple):
    """What would sound like the player, before the `density` control. Spans are in ticks."""

    pace: float  # the mean span
    shortest: float
    longest: float
    places: int  # a bit for each tick of a beat that a note may start on
    is_syncopated: bool


class Outline(NamedTuple):
    """Ticks are counted from the line's first bar line."""

    before: Staff  # what it follows
    metre: Metre
    entry: int  # its first note's tick
    end: int  # by which its last note is over
    notes: int | None  # exactly so many, wherever that ends
    lag: int  # back to the first bar line of the phrase that it takes up
    answers: bool  # that phrase; otherwise it asks something new
    closes: bool
    breathes: bool  # it leaves room after its last note
    scale: Scale | None
    key: int
    home: int  # a bit for each pitch class that it may rest on where there is no chord
    straying: float  # added to the log odds of a chromatic note
    chords: Sequence[PlannedChord]  # none, if they are to be fitted to the line
    lowest: int
    highest: int
    widest_leap: int
    longest_run: int  # of one pitch
    rhythms: Rhythms
    manner: Manner

    @property
    def bar_ticks(self) -> int:
        return self.metre.beats * TICKS_PER_BEAT

    @property
    def bars(self) -> int:
        return max(math.ceil(self.end / self.bar_ticks), 1)


class Draft(NamedTuple):
    """A finished line as it is written."""

    outline: Outline
    line: Staff
    controls: AnswerControls
    number: int  # of answers before it


def outline_answer(
    cue: CuePhrase, heard: WrittenCue, controls: AnswerControls, place: Place
) -> Outline:
    metre, staff = cue.timeline.metre, heard.staff
    bar = metre.beats * TICKS_PER_BEAT
    lag_bars = heard.bars if heard.bars <= _LONGEST_MATCHED_BARS else _LONG_CUES_BARS
    upbeat = [tick + heard.bars * bar for tick in staff[row.TICK, heard.first :][:16].tolist()]
    entry = _entry([int(tick) for tick in upbeat if tick < 0], place)
    # A closing note alone on the next downbeat does not add a bar to the phrase.
    is_landing = staff.item(row.TICK, -1) == -bar and lag_bars % PHRASE_BARS == 1
    bars = max(round(controls.length * max(lag_bars - is_landing, 2)), 1)
    end = _end(bars, bar, entry, controls, place)
    pitches = [int(pitch) for pitch in staff[row.PITCH, heard.first :].tolist()]
    lowest, highest = answer_range(heard.lowest, heard.highest, controls)
    return Outline(
        before=_leading_to(staff, entry, bar, heard.manner.period_s, lowest, highest),
        metre=metre,
        entry=entry,
        end=end,
        notes=controls.notes,
        lag=lag_bars * bar,
        answers=True,
        closes=place.closes,
        breathes=False,
        scale=cue.scale,
        key=heard.key,
        home=heard.home,
        straying=_straying(heard),
        chords=place.chords or chords_as_cued(cue, heard, end / TICKS_PER_BEAT, place.closes),
        lowest=lowest,
        highest=highest,
        widest_leap=_widest_leap(staff, heard.first),
        longest_run=max(_PLAIN_RUN, *(len(list(run)) for _, run in groupby(pitches))),
        rhythms=_rhythms_of(staff[row.TICK, heard.first :].tolist()),
        manner=heard.manner,
    )


def outline_solo(
    previous: Draft | None,
    scale: Scale | None,
    timeline: Timeline,
    place: Place,
    controls: AnswerControls,
    velocity: float,
    notes_per_s: float,
    rng: np.random.Generator,
) -> Outline:
    """Phrases come in pairs: one asks, and the next takes it up."""
    metre, period_s = timeline.metre, float(timeline.period_s)
    bar, (key, home) = metre.beats * TICKS_PER_BEAT, key_and_tones(scale)
    before, lag, answers = row.SILENCE, PHRASE_BARS * bar, False
    entry = round(TICKS_PER_BEAT * rng.choice(_SOLO_ENTRIES))
    if previous:
        lag = math.ceil(max(previous.outline.end, previous.line[row.TICK, -1] + 1) / bar) * bar
        before, answers = previous.line[:, -MEMORY_NOTES:].copy(), not previous.outline.answers
        before[row.TICK] -= lag
        before[row.HEARD], before[row.KEY] = np.arange(before.shape[1]), key
        entry = previous.outline.entry if answers else entry
    entry = _entry([entry], place)
    lowest, highest = answer_range(*_SOLO_RANGE, controls)
    pace_ticks = min(max(TICKS_PER_BEAT / (period_s * notes_per_s), 3.0), 2.0 * TICKS_PER_BEAT)
    swing = STRAIGHT if metre.is_compound else min(max(timeline.swing, STRAIGHT), _HARDEST_SWING)
    return Outline(
        before=_leading_to(before, entry, bar, period_s, lowest, highest),
        metre=metre,
        entry=entry,
        end=_end(PHRASE_BARS, bar, entry, controls, place),
        notes=None,
        lag=lag,
        answers=answers,
        closes=place.closes and answers,
        breathes=True,
        scale=scale,
        key=key,
        home=home,
        straying=0.0,
        chords=place.chords or (),
        lowest=lowest,
        highest=highest,
        widest_leap=_SOLO_LEAP,
        longest_run=_PLAIN_RUN,
        rhythms=Rhythms(pace_ticks, pace_ticks / 2.5, 3.5 * pace_ticks, 1, is_syncopated=True),
        manner=Manner(period_s, swing, _SOLO_TOUCH, velocity, _SOLO_ACCENT, _SOLO_SPREAD),
    )


def in_scale(draft: Draft, scale: Scale | None) -> Draft:
    """The same line, and what led to it, in another scale."""
    outline, line = draft.outline, draft.line.copy()
    if scale is None or scale == outline.scale:
        return draft
    before, (key, home) = outline.before.copy(), key_and_tones(scale)
    is_relative = outline.scale is None or key_and_tones(outline.scale)[1] == home
    shift = 0 if is_relative else (key - outline.key + 6) % 12 - 6
    for staff in (before, line):
        staff[row.PITCH] += shift
        staff[row.KEY] = key
        move_into_scale(staff, 0, home)
    outline = outline._replace(before=before, scale=scale, key=key, home=home, chords=())
    return draft._replace(outline=outline, line=line)


def with_range(outline: Outline, controls: AnswerControls) -> Outline:
    """With any bound that the player has set since."""
    lowest, highest = answer_range(outline.lowest + _REACH, outline.highest - _REACH, controls)
    return outline._replace(lowest=lowest, highest=highest)


def _widest_leap(staff: Staff, first: int) -> int:
    """The widest in the cue, or that the player has made a habit of before it."""
    leaps = np.abs(np.diff(staff[row.PITCH]))
    habit = np.sort(leaps[: max(first - 1, 0)])[-_HABIT_TIMES:][:1]
    return int(max(_PLAIN_LEAP, *habit, leaps[first:].max(initial=0)))


def _straying(heard: WrittenCue) -> float:
    """A player who keeps to the scale is mostly answered within it, and always if it is forced."""
    if heard.was_moved:
        return NEVER
    played = row.tone_bits(map(int, heard.staff[row.PITCH, heard.first :].tolist()))
    return 0.0 if played & ~heard.home else _PLAIN_CUES_STRAYING


def _rhythms_of(ticks: list[float]) -> Rhythms:
    spans = [later - tick for tick, later in pairwise(ticks)]
    places = [int(tick) % TICKS_PER_BEAT for tick in ticks]
    pace = (ticks[-1] - ticks[0] + TICKS_PER_BEAT / 2) / (len(ticks) - 0.5)
    ties = (
        place and place + span > TICKS_PER_BEAT for place, span in zip(places, spans, strict=False)
    )
    shortest, longest = min([0.6 * pace, *spans]), max([3 * pace, *spans])
    return Rhythms(pace, shortest, longest, sum({1 << place for place in places}), any(ties))


def _entry(wished: list[int], place: Place) -> int:
    """The first of the wished ticks that there is room for, or else the first beat that is free."""
    earliest = place.earliest_beat * TICKS_PER_BEAT
    if place.at_once:
        return round(earliest)
    free = TICKS_PER_BEAT * math.ceil(max(place.earliest_beat, 0) - 1e-6)
    return next((tick for tick in wished if tick >= earliest - 1e-6), free)


def _end(bars: int, bar: int, entry: int, controls: AnswerControls, place: Place) -> int:
    end = (place.bars or bars) * bar
    if controls.beats is not None and not place.bars:
        end = round(controls.beats * TICKS_PER_BEAT)
    return max(end, entry + TICKS_PER_BEAT // 2)


def answer_range(low: int, high: int, controls: AnswerControls) -> tuple[int, int]:
    """The player's range and a little more. A bound that they have set takes the other with it."""
    reach = max(_REACH, (_NARROWEST_RANGE - high + low + 1) // 2)
    lowest, highest = low - reach, high + reach
    if controls.lowest is not None:
        lowest, highest = controls.lowest, max(highest, controls.lowest + _NARROWEST_RANGE)
    if controls.highest is not None:
        highest = controls.highest
        if controls.lowest is None:
            lowest = min(lowest, highest - _NARROWEST_RANGE)
    lowest, highest = sorted(min(max(pitch, 0), 127) for pitch in (lowest, highest))
    return lowest, highest


def _leading_to(
    staff: Staff, entry: int, bar: int, period_s: float, lowest: int, highest: int
) -> Staff:
    """A copy whose last note lasts until the entry, moved by octaves if it is out of range."""
    staff = staff.copy()
    if staff.size:
        ticks = entry - int(staff.item(row.TICK, -1))
        if ticks <= 0:
            staff[row.TICK] += (ticks - 1) // bar * bar
            ticks = ticks % bar or bar
        staff[row.SPAN, -1] = NEAREST_SPAN[min(ticks, len(NEAREST_SPAN) - 1)]
        staff[row.LOG_SPAN, -1] = math.log2(ticks / TICKS_PER_BEAT * period_s)
        if not lowest <= (last := staff.item(row.PITCH, -1)) <= highest:
            shift = 12 * round(((lowest + highest) / 2 - last) / 12)
            staff[row.PITCH] = np.clip(staff[row.PITCH] + shift, 0, 127)
    return staff
