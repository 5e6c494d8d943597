"""A file's own beats and bars, from its time signatures and tempi; and those from a beat map."""

import math
from collections.abc import Iterator
from itertools import pairwise

import mido
import numpy as np

from sideman.models.music.beat_map import BeatMap
from sideman.models.music.tempo_map import TempoMap
from sideman.models.music.timeline import Beat, Metre
from sideman.realtime.midi_file.metas import Signature
from sideman.realtime.midi_file.track import MAX_BEATS, check_count

TimedMetas = list[tuple[int, "mido.MetaMessage"]]  # each with its tick

_HAIR_BEATS = 1e-6
_LONGEST_QUARTER_US = 0xFFFFFF


def beat_map_of(signatures: list[Signature], tempo_map: TempoMap, end_s: float) -> BeatMap:
    """Each signature begins a bar. A first bar that is shorter than the second is an upbeat."""
    signatures = list({own.start: own for own in (Signature(0.0, 4, 4), *signatures)}.values())
    first, second = (signatures * 2)[:2]
    if second.start <= first.bar_quarters and second.start < second.bar_quarters:
        signatures = signatures[1:] or signatures
    starts = [0.0, *(own.start for own in signatures[1:])]
    last_end = max(float(tempo_map.beats_at(end_s)), starts[-1]) + 2 * signatures[-1].beat_quarters
    quarters, places, metres = [], [], list[Metre]()
    for own, (start, end) in zip(signatures, pairwise([*starts, last_end]), strict=True):
        low, high = (
            math.ceil((at - own.start) / own.beat_quarters - _HAIR_BEATS) for at in (start, end)
        )
        check_count(len(metres) + high - low, MAX_BEATS, "beats")
        counts = np.arange(low, high)
        quarters.append(own.start + counts * own.beat_quarters)
        places.append(counts % own.metre.beats + 1)
        metres += [own.metre] * len(counts)
    times_s = tempo_map.seconds_at(np.concatenate(quarters))
    return BeatMap(times_s, np.concatenate(places), tuple(metres))


def conductor(beat_map: BeatMap, ticks_per_quarter: int) -> tuple[TimedMetas, TempoMap]:
    """The tempi and time signatures that put a file's bars on these beats, and their tempo map.

    Tick 0 is at time 0. What comes before the first bar line is an upbeat bar, in whole sixteenths.
    """
    beats = _from_time_zero(beat_map)
    lengths = np.array([_sixteenths(beat.metre) for beat in beats])
    times_s = np.array([beat.time_s for beat in beats])
    lead = round(lengths[0] * times_s[0] / (times_s[1] - times_s[0]))
    starts = lead + np.cumsum(lengths) - lengths  # in sixteenths

    kept = slice(0 if lead else 1, None)  # a first beat that is all but at time 0 is put there
    knots, knots_s = np.append(0, starts[kept]), np.append(0.0, times_s[kept])
    tempos_us = np.rint(4e6 * np.diff(knots_s) / np.diff(knots)).clip(1, _LONGEST_QUARTER_US)
    changes = np.flatnonzero(np.diff(tempos_us, prepend=0))
    timed = [(knots[at], mido.MetaMessage("set_tempo", tempo=int(tempos_us[at]))) for at in changes]
    timed = sorted([*_signatures(beats, starts.tolist()), *timed], key=lambda own: own[0])
    tempo_map = TempoMap.from_changes(knots[changes] / 4, tempos_us[changes] / 1e6)
    return [(int(start) * ticks_per_quarter // 4, meta) for start, meta in timed], tempo_map


def _from_time_zero(beat_map: BeatMap) -> list[Beat]:
    """From the first that is not before time 0 until a bar after the last, so that its bar ends."""
    known = list(beat_map)
    first = math.ceil(beat_map.beats_at(0.0) - _HAIR_BEATS)
    counts = range(first, max(len(known), first + 2) + known[-1].metre.beats)
    beats = []
    for count, time_s in zip(counts, beat_map.seconds_at(counts).tolist(), strict=True):
        nearest = min(max(count, 0), len(known) - 1)
        _, place, metre = known[nearest]
        if count != nearest:
            place = (place - 1 + count - nearest) % metre.beats + 1
        beats.append(Beat(time_s, place, metre))
    return beats


def _signatures(beats: list[Beat], starts: list[int]) -> Iterator[tuple[int, "mido.MetaMessage"]]:
    """One wherever the bars change their length, as they do after an upbeat."""
    bar_lines = {0: beats[0].metre}
    bar_lines |= {at: beat.metre for at, beat in zip(starts, beats, strict=True) if beat.place == 1}
    written = None
    for (start, metre), end in zip(bar_lines.items(), [*bar_lines, None][1:], strict=True):
        length = metre.beats * _sixteenths(metre) if end is None else end - start
        unit = math.gcd(length, 2 if metre.is_compound else 4)
        if (signature := (min(length // unit, 255), 16 // unit)) != written:
            count, note = written = signature
            click = 6 * _sixteenths(metre)  # in MIDI clocks
            meta = mido.MetaMessage(
                "time_signature", numerator=count, denominator=note, clocks_per_click=click
            )
            yield start, meta


def _sixteenths(metre: Metre) -> int:
    """In a beat."""
    return 6 if metre.is_compound else 4
