"""Taking in a cue: writing it after the player's earlier phrases, and noting how it was played."""

import math
from typing import NamedTuple

import numpy as np

from sideman.models.jit import kernel
from sideman.models.listening.hands import melody_line
from sideman.models.melody.compose.key_notes import IN_KEY
from sideman.models.melody.cue import CuePhrase
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.quantising import notate, steady_beats
from sideman.models.melody.notation.staff import MEMORY_NOTES, TICKS_PER_BEAT, Staff
from sideman.models.music.performance import Notes

_CUE_NOTES = 256  # chords included
_PHRASE_NOTES = 64  # of a longer melody, the end is the phrase


class WrittenCue(NamedTuple):
    staff: Staff  # what is remembered of the player, and then the phrase
    first: int  # the phrase's first column
    key: int
    chord: int
    period_s: float
    swing: float
    touch: float  # the share of its span that a note is held for
    lowest: int
    highest: int
    outside_share: float  # of its notes, that are not in the key
    velocity: float
    accent: float  # how much louder the notes on beats were
    spread: float  # the standard deviation of the velocities

    @property
    def notes(self) -> int:
        return int(self.staff.shape[1] - self.first)


def hear(cue: CuePhrase, memory: Staff) -> WrittenCue:
    """The cue must have a note."""
    line = melody_line(np.ascontiguousarray(cue.notes[-_CUE_NOTES:]))[-_PHRASE_NOTES:]
    key = cue.key.index if cue.key else -1
    chord = sum(1 << tone for tone in {pitch % 12 for pitch in cue.chord})
    beat_s, period_s = float(cue.beat_s), float(cue.period_s)
    first = min(memory.shape[1], MEMORY_NOTES - len(line))
    staff = np.zeros((row.ROWS, first + len(line)), np.float32)
    staff[:, :first] = memory[:, memory.shape[1] - first :]
    _recall_in_key(staff, first, key)
    beats = steady_beats(line, beat_s, period_s)
    swing, touch = notate(line, beats, staff, first)
    return WrittenCue(
        staff, first, key, chord, period_s, swing, touch, *_manner(line, staff, first)
    )


@kernel
def _recall_in_key(staff: Staff, first: int, key: int) -> None:
    """Move the remembered notes to the present key, and count time and notes from the oldest."""
    start_s, start_tick = (
        staff[row.ONSET_S, 0],
        staff[row.TICK, 0] // TICKS_PER_BEAT * TICKS_PER_BEAT,
    )
    for note in range(staff.shape[1]):
        if note < first:
            pitch, old_key = int(staff[row.PITCH, note]), int(staff[row.KEY, note])
            if key >= 0 and old_key >= 0:
                pitch += (row.solfa(0, old_key) - row.solfa(0, key) + 6) % 12 - 6
            staff[row.PITCH, note] = row.clamp(pitch, 0, 127)
            staff[row.HEARD, note] = note
            staff[row.ONSET_S, note] -= start_s
            staff[row.TICK, note] -= start_tick
        staff[row.KEY, note] = key


@kernel
def _manner(line: Notes, staff: Staff, first: int) -> tuple[int, int, float, float, float, float]:
    """The last six fields of `WrittenCue`."""
    lowest, highest = 127, 0
    outside = total = squares = on_beat_total = on_beats = 0.0
    for index in range(len(line)):
        pitch, velocity = int(line[index]["pitch"]), float(line[index]["velocity"])
        lowest, highest = min(lowest, pitch), max(highest, pitch)
        outside += not IN_KEY[int(staff[row.KEY, first]), pitch % 12]
        total += velocity
        squares += velocity**2
        if staff[row.TICK, first + index] % TICKS_PER_BEAT == 0:
            on_beat_total += velocity
            on_beats += 1
    mean, off_beats = total / len(line), len(line) - on_beats
    accent = 0.0
    if on_beats and off_beats:
        accent = on_beat_total / on_beats - (total - on_beat_total) / off_beats
    spread = math.sqrt(max(squares / len(line) - mean**2, 0.0))
    return lowest, highest, outside / len(line), mean, accent, spread
