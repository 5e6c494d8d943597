"""Taking in a cue: writing it after the player's earlier phrases, and noting how it was played."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from sideman.models.jit import kernel
from sideman.models.listening.hands import top_line
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.changes import ANY_TONE, passing_tones
from sideman.models.melody.notation.quantising import notate, steady_beats
from sideman.models.melody.notation.staff import (
    MEMORY_NOTES,
    PHRASE_BARS,
    SPAN_TICKS,
    TICKS_PER_BEAT,
    Staff,
    has_tone,
    tone_bits,
)
from sideman.models.melody.turn import CuePhrase
from sideman.models.music.performance import Notes
from sideman.models.music.scales import Scale

_CUE_NOTES = 512  # chords included
_PHRASE_NOTES = 128  # of a longer melody, the end is the phrase
_PENTATONICS = {tone_bits(root + step for step in (0, 2, 4, 7, 9)) for root in range(12)}
_PENTATONIC_NOTES = 16  # fewer may keep to five pitches by chance
_BLUES_COLOURS = (2, 4, 9)  # at home in a blues only if the player makes them so


class Manner(NamedTuple):
    period_s: float
    swing: float
    touch: float  # the share of its span that a note is held for
    velocity: float
    accent: float  # how much louder the notes on beats were
    spread: float  # the standard deviation of the velocities


class WrittenCue(NamedTuple):
    staff: Staff  # what is remembered, and then the phrase; tick 0 is the answer's bar line
    first: int  # the phrase's first column
    bars: int  # from its first bar line to the answer's
    entry: int  # its first note's tick from that first bar line; negative for an upbeat
    lowest: int
    highest: int
    key: int
    home: int  # a bit for each pitch class that the answer may rest on
    manner: Manner
    was_moved: bool = False  # into a locked scale


def hear(cue: CuePhrase, memory: Staff) -> WrittenCue:
    """The cue must have a note."""
    line = top_line(np.ascontiguousarray(cue.notes[-_CUE_NOTES:]))[-_PHRASE_NOTES:]
    timeline, period_s = cue.timeline, float(cue.timeline.period_s)
    first = min(memory.shape[1], MEMORY_NOTES - len(line))
    staff = np.zeros((row.ROWS, first + len(line)), np.float32)
    staff[:, :first] = memory[:, memory.shape[1] - first :]
    # Ticks are kept as single floats, so they are counted from nearby.
    beats = steady_beats(line, float(timeline.nearest_bar_s(line.item(0)[0])), period_s)
    swing, touch = notate(line, beats, timeline.metre.is_compound, staff, first)
    bars, entry = _write_bars(staff, first, row.metre_code(timeline.metre))
    key, home = key_and_tones(cue.scale)
    was_moved = cue.is_locked and move_into_scale(staff, first, home)
    if cue.scale and cue.scale.name == "blues":
        key, home = _blues(staff[row.PITCH, first:].astype(np.int64).tolist(), cue.scale)
    elif cue.scale and not cue.is_locked:
        home = _scale_as_played(staff, first, key, home)
        played = tone_bits(line["pitch"].tolist())
        is_pentatonic = played in _PENTATONICS and played >> key % 12 & 1
        if len(line) >= _PENTATONIC_NOTES and is_pentatonic and not played & ~home:
            home = played
    _recall_in_key(staff, first, key)
    lowest, highest, *loudness = _range_and_loudness(line, staff, first)
    manner = Manner(period_s, swing, touch, *loudness)
    return WrittenCue(
        staff, first, bars, entry, int(lowest), int(highest), key, home, manner, was_moved
    )


@cache
def key_and_tones(scale: Scale | None) -> tuple[int, int]:
    """The index of the key that a style hears a scale in, and a bit for each of its notes."""
    if scale is None:
        return -1, ANY_TONE
    tones = tone_bits(scale.pitch_classes) & ~passing_tones(scale)
    return scale.tonic + 12 if scale.name == "blues" else scale.key.index, tones


def _blues(pitches: list[int], scale: Scale) -> tuple[int, int]:
    """A blues line leans to the major or the minor, by the third that it uses more."""
    steps = [(pitch - scale.tonic) % 12 for pitch in pitches]
    colours = (scale.tonic + step for step in _BLUES_COLOURS if step in steps)
    key = scale.tonic + 12 * (scale.is_minor_blues or steps.count(3) >= steps.count(4))
    return key, key_and_tones(scale)[1] | tone_bits(colours)


def move_into_scale(staff: Staff, first: int, home: int) -> bool:
    """Move each stray note from column `first` on to the note of the scale that it stands for.

    Returns whether there were any.
    """
    pitches = staff[row.PITCH, first:].astype(np.int64)
    played = tone_bits(pitches.tolist())
    if played & ~home:
        unused = home & ~played
        below, above = (pitches - 1) % 12, (pitches + 1) % 12
        rises = (unused >> above & ~(unused >> below) | ~(home >> below)) & 1
        pitches += (~(home >> pitches % 12) & 1) * (2 * rises - 1)
    staff[row.PITCH, first:] = pitches + 12 * (pitches < 0) - 12 * (pitches > 127)
    return bool(played & ~home)


@kernel
def _scale_as_played(staff: Staff, first: int, key: int, home: int) -> int:
    """An accidental that the player used in place of a note of the scale takes its place."""
    ticks = np.zeros(12)
    for note in range(first, staff.shape[1]):
        ticks[int(staff[row.PITCH, note] - key) % 12] += SPAN_TICKS[int(staff[row.SPAN, note])]
    for step in range(1, 12):
        if ticks[step] >= TICKS_PER_BEAT / 2 and not has_tone(home, key + step):
            flat = 1 if step == 10 else -1  # a flat seventh is far commoner than a sharp sixth
            for natural in ((step + flat) % 12, (step - flat) % 12):
                is_of_tonic_chord = natural in (0, 7, 3 if key >= 12 else 4)
                if has_tone(home, key + natural) and not ticks[natural] and not is_of_tonic_chord:
                    home |= 1 << (key + step) % 12
                    # A minor key's leading note stands beside the natural seventh.
                    home &= ~((key < 12 or step != 11) << (key + natural) % 12)
                    break
    return home


@kernel
def _write_bars(staff: Staff, first: int, metre: int) -> tuple[int, int]:
    """Count the phrase's ticks back from the answer's bar line. Return its bars and its entry."""
    bar, last = row.bar_ticks(metre), staff.shape[1] - 1
    start = int(staff[row.TICK, first])
    entry = start % bar - bar * (2 * (start % bar) >= bar)
    reach = int(staff[row.TICK, last]) - start + entry
    bars = max(reach - min(entry, 0), 0) // bar + 1
    bars += bars % PHRASE_BARS == PHRASE_BARS - 1  # its last note rings through a fourth bar
    for note in range(first, last + 1):
        tick = int(staff[row.TICK, note]) - start + entry
        staff[row.TICK, note] = staff[row.DUE, note] = tick - bars * bar
        phrases = max(tick, 0) // (PHRASE_BARS * bar)
        staff[row.INTO_PHRASE, note] = tick - phrases * PHRASE_BARS * bar
        staff[row.ANSWERS, note], staff[row.OPENS, note] = phrases % 2, note == first
        staff[row.METRE, note], staff[row.BAR_LENGTH, note] = metre, bar
        staff[row.LAG, note] = PHRASE_BARS * bar
    if first:
        earlier = (int(staff[row.TICK, first - 1] - staff[row.TICK, first]) // bar + 1) * bar
        for note in range(first):
            staff[row.TICK, note] -= max(earlier, bars * bar)
    return bars, entry


@kernel
def _recall_in_key(staff: Staff, first: int, key: int) -> None:
    """Move the remembered notes to the present key, and count time and notes from the oldest."""
    start_s = staff[row.ONSET_S, 0]
    for note in range(staff.shape[1]):
        if note < first:
            pitch, old_key = int(staff[row.PITCH, note]), int(staff[row.KEY, note])
            if key >= 0 and old_key >= 0:
                pitch += (row.solfa(0, old_key) - row.solfa(0, key) + 6) % 12 - 6
            staff[row.PITCH, note] = row.clamp(pitch, 0, 127)
        staff[row.HEARD, note], staff[row.KEY, note] = note, key
        staff[row.ONSET_S, note] -= start_s


@kernel
def _range_and_loudness(
    line: Notes, staff: Staff, first: int
) -> tuple[float, float, float, float, float]:
    """The lowest and highest pitch, and the last three fields of `Manner`."""
    lowest, highest = 127.0, 0.0
    total = squares = on_beat_total = on_beats = 0.0
    for index in range(len(line)):
        pitch, velocity = staff[row.PITCH, first + index], float(line[index]["velocity"])
        lowest, highest = min(lowest, pitch), max(highest, pitch)
        total += velocity
        squares += velocity**2
        if staff[row.TICK, first + index] % TICKS_PER_BEAT == 0:
            on_beat_total += velocity
            on_beats += 1
    mean, off_beats = total / len(line), len(line) - on_beats
    accent = 0.0
    if on_beats and off_beats:
        accent = on_beat_total / on_beats - (total - on_beat_total) / off_beats
    return lowest, highest, mean, accent, math.sqrt(max(squares / len(line) - mean**2, 0.0))
