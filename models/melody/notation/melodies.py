"""Melodies ready to be learned from or scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from sideman.models.hypernetwork.views import Integers
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.changes import change_table, write_chords
from sideman.models.melody.notation.phrasing import write_phrases
from sideman.models.melody.notation.quantising import notate
from sideman.models.melody.notation.relations import write_relations
from sideman.models.melody.notation.staff import PHRASE_BARS, TICKS_PER_BEAT, Staff
from sideman.models.music.beat_map import BeatMap
from sideman.models.music.chords import ChordChange, PlannedChord
from sideman.models.music.performance import Notes
from sideman.models.music.timeline import Timeline

_HEARD_TICKS_PER_S = 24  # as written ones pass at 120 beats a minute


@dataclass(frozen=True, eq=False)
class Tune:
    """A melody as it is known in hindsight."""

    line: Notes  # one note at a time, and at least one
    beat_map: BeatMap
    keys: Integers  # each note's, as an index of KEYS; negative if unknown
    chords: Sequence[ChordChange] = ()
    work: str = ""  # versions of one work share it

    def staff(self) -> Staff:
        staff = np.zeros((row.ROWS, len(self.line)), np.float32)
        beats, metres = self.beat_map.beats_at(self.line["onset_s"]), self.beat_map.metres
        notate(self.line, beats, metres[len(metres) // 2].is_compound, staff, 0)
        staff[row.KEY] = self.keys
        write_phrases(staff, self.beat_map)
        write_relations(staff)
        changes = np.round(2 * self.beat_map.beats_at([time_s for time_s, _ in self.chords])) / 2
        chords = map(PlannedChord, changes.tolist(), (chord for _, chord in self.chords))
        write_chords(staff, 0, len(self.line), change_table(chords))
        return staff


@dataclass(frozen=True, eq=False)
class HeardTune:
    """A melody as a listener follows it, with nothing known of a note before it sounds."""

    line: Notes
    timelines: Sequence[Timeline | None]  # as the tracker had it before each note
    keys: Integers  # likewise
    work: str = ""

    def staff(self) -> Staff:
        """Its clock is the seconds, since a written tick depends on the notes that follow."""
        line, start_s = self.line, self.line["onset_s"][0]
        staff = np.zeros((row.ROWS, len(line)), np.float32)
        notate(line, line["onset_s"] * (_HEARD_TICKS_PER_S / TICKS_PER_BEAT), False, staff, 0)
        # A note is expected where the one before would end if it were played legato.
        due_s = np.append(0.0, (staff[row.ONSET_S] + staff[row.HELD_S])[:-1])
        staff[row.KEY], staff[row.DUE] = self.keys, due_s * _HEARD_TICKS_PER_S
        staff[row.TICK] = staff[row.ONSET_S] * _HEARD_TICKS_PER_S
        for note, timeline in enumerate(self.timelines):
            if timeline:
                bar = timeline.metre.beats * TICKS_PER_BEAT
                first_s = timeline.nearest_bar_s(start_s + timeline.period_s / 4)
                beats = (start_s + due_s[note] - first_s) / timeline.period_s
                grain = 2 if timeline.metre.is_compound else 3
                tick = grain * round(beats * TICKS_PER_BEAT / grain)
                phrases, into_phrase = divmod(tick, PHRASE_BARS * bar) if tick > 0 else (0, tick)
                staff[row.INTO_PHRASE, note], staff[row.ANSWERS, note] = into_phrase, phrases % 2
                staff[row.METRE, note] = row.metre_code(timeline.metre)
                staff[row.BAR_LENGTH, note] = timeline.bar_s * _HEARD_TICKS_PER_S
        staff[row.LAG] = PHRASE_BARS * staff[row.BAR_LENGTH]
        return staff


AnyTune: TypeAlias = Tune | HeardTune


@dataclass(frozen=True, eq=False)
class Songbook:
    """Many tunes on one staff, with each work's notes together."""

    staff: Staff
    tunes: Integers  # each note's tune, as its place in the list that was given
    works: Integers  # a number for each note's work

    @classmethod
    def of(cls, tunes: Sequence[AnyTune]) -> Self:
        _, works = np.unique([tune.work for tune in tunes], return_inverse=True)
        order = np.argsort(works, kind="stable")
        staff = np.concatenate([tunes[index].staff() for index in order], axis=1)
        of_note = np.repeat(order, [len(tunes[index].line) for index in order])
        return cls(staff, of_note, works[of_note])

    @property
    def pitches(self) -> Integers:
        return np.unique(self.staff[row.PITCH]).astype(np.int64)
