"""From a cue and the controls, the plan of an answer."""

import math
from typing import Any, TypeAlias

import numpy as np

from sideman.models.jit import kernel
from sideman.models.melody.cue import AnswerControls
from sideman.models.melody.cue_reading import WrittenCue
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.quantising import STRAIGHT, move_offbeat
from sideman.models.melody.notation.staff import SPAN_TICKS, TICKS_PER_BEAT

PLAN = np.dtype(
    [
        ("notes", "i8"),  # the most that there may be
        ("last_tick", "i8"),  # where the last note starts; negative to play all of `notes`
        ("last_span_ticks", "i8"),
        ("lowest", "i8"),
        ("highest", "i8"),
        ("compass", "i8"),  # the cue's, in semitones
        ("key", "i8"),
        ("chord", "i8"),
        ("longest_quote", "i8"),  # in notes
        ("chromatic_limit", "f8"),  # the most chance that a note has of leaving the key
        ("temperature", "f8"),
        ("quoting", "f8"),  # added to a score for each level of echo
        ("busyness", "f8"),  # added to a score for each halving of the span
        ("pace_ticks", "f8"),  # the mean span to aim for
        ("short_ticks", "f8"),  # a shorter span would be a flurry out of nowhere
        ("long_ticks", "f8"),  # a longer one would hold the phrase up
        ("period_s", "f8"),
        ("swing", "f8"),
    ],
    align=True,
)
Plan: TypeAlias = Any  # a PLAN record

_MOST_NOTES = 8192
_REACH = 5  # semitones beyond the player's range
_NARROWEST_RANGE = 18


def plan_answer(heard: WrittenCue, controls: AnswerControls, chromatic_share: float) -> Plan:
    plan: Plan = np.zeros(1, PLAN)[0]
    plan["notes"], plan["last_tick"], plan["last_span_ticks"] = _extent(heard, controls)
    plan["lowest"], plan["highest"] = _range(heard, controls)
    plan["compass"] = heard.highest - heard.lowest
    plan["key"], plan["chord"] = heard.key, heard.chord
    plan["period_s"], plan["swing"] = heard.period_s, heard.swing

    quotable = round((0.2 + 0.6 * controls.quoting) * heard.notes)
    plan["longest_quote"] = max(3, min(quotable, heard.notes - 2))
    plan["quoting"] = 0.8 * (controls.quoting - 0.5)

    daring = 2 * controls.adventurousness
    chromatic_limit = daring * _chromatic_limit(heard.outside_share, chromatic_share)
    plan["chromatic_limit"] = min(max(chromatic_limit, 0.001), 0.8)
    plan["temperature"] = 2 ** (daring - 1)

    slowing = 2 ** (1.5 - 3 * controls.density)
    paces = (ticks * slowing for ticks in _pace(heard))
    plan["pace_ticks"], plan["short_ticks"], plan["long_ticks"] = paces
    plan["busyness"] = 2.5 * (controls.density - 0.5)
    return plan


def _chromatic_limit(cues_share: float, styles_share: float) -> float:
    """The answer strays from the key more if the cue did, unless the key is locked against it."""
    if cues_share > max(2 * styles_share, 0.3):
        return 0.0
    return 0.004 + 0.5 * styles_share + min(4 * cues_share, 6 * styles_share)


def _cue_ticks(heard: WrittenCue) -> float:
    """From its first onset to its last."""
    return float(heard.staff.item(row.TICK, -1) - heard.staff.item(row.TICK, heard.first))


def _pace(heard: WrittenCue) -> tuple[float, float, float]:
    """The cue's mean span in ticks, and the shortest and longest that would sound like it."""
    mean = (_cue_ticks(heard) + TICKS_PER_BEAT / 4) / (heard.notes - 0.5)  # an eighth for one note
    spans = heard.staff[row.SPAN, heard.first : -1].tolist() or [0]
    shortest, longest = SPAN_TICKS.item(int(min(spans))), SPAN_TICKS.item(int(max(spans)))
    return mean, shortest / 2, max(longest, 2 * mean)


def _extent(heard: WrittenCue, controls: AnswerControls) -> tuple[int, int, int]:
    """The most notes, the tick of the last one, and its span."""
    last_beats = 2 if SPAN_TICKS[int(heard.staff[row.SPAN, -1])] > 1.5 * TICKS_PER_BEAT else 1
    last_ticks = last_beats * TICKS_PER_BEAT
    if controls.notes is not None:
        return controls.notes, -1, last_ticks
    if controls.beats is not None:
        last_beat = max(math.floor(controls.beats) - (2 if controls.beats >= 8 else 1), 0)
        last_ticks = max(round((controls.beats - last_beat) * TICKS_PER_BEAT), 1)
    else:
        last_beat = max(round(controls.length * _cue_ticks(heard) / TICKS_PER_BEAT), 2)
    last_tick = last_beat * TICKS_PER_BEAT
    return min(last_tick // int(SPAN_TICKS[0]) + 1, _MOST_NOTES), last_tick, last_ticks


def _range(heard: WrittenCue, controls: AnswerControls) -> tuple[int, int]:
    """The player's range and a little more. A bound that they have set takes the other with it."""
    reach = max(_REACH, (_NARROWEST_RANGE - heard.highest + heard.lowest + 1) // 2)
    lowest, highest = heard.lowest - reach, heard.highest + reach
    if controls.lowest is not None:
        lowest, highest = controls.lowest, max(highest, controls.lowest + _NARROWEST_RANGE)
    if controls.highest is not None:
        highest = controls.highest
        if controls.lowest is None:
            lowest = min(lowest, highest - _NARROWEST_RANGE)
    lowest, highest = sorted(min(max(pitch, 0), 127) for pitch in (lowest, highest))
    return lowest, highest


def octave_shift(heard: WrittenCue, plan: Plan) -> int:
    """The octaves, in semitones, that bring the cue into a range that the player set elsewhere."""
    middle = (heard.lowest + heard.highest) / 2
    lowest, highest = int(plan["lowest"]), int(plan["highest"])
    if lowest <= middle <= highest:
        return 0
    return 12 * round(((lowest + highest) / 2 - middle) / 12)


@kernel
def seconds(plan: Plan, tick: int) -> float:
    """When a tick falls. Swing moves the off-beat and its sixteenths, and leaves triplets alone."""
    beats = tick / TICKS_PER_BEAT
    return float(plan.period_s * (beats if tick % 3 else move_offbeat(beats, STRAIGHT, plan.swing)))


Draft: TypeAlias = Any
