"""From a cue and the controls, the plan of an answer; and from its notes, their performance."""

import math

import numpy as np

from sideman.models.jit import kernel
from sideman.models.melody import staff as row
from sideman.models.melody.cue import MAX_ANSWER_NOTES, Controls
from sideman.models.melody.hearing import Heard
from sideman.models.melody.phrase import PLAN, Plan, seconds
from sideman.models.melody.staff import SPAN_TICKS, TICKS_PER_BEAT, Staff
from sideman.models.performance import Notes

_REACH = 4  # semitones beyond the player's range
_NARROWEST_RANGE = 16
_LONGEST_NOTE_BEATS = 2.5  # held; the rest of a longer span is a breath
_GAP_S = 0.01  # between notes, so that a synth never gets a release after the next onset


def plan_answer(heard: Heard, controls: Controls, chromatic_share: float) -> Plan:
    daring = 2 * controls.adventurousness
    fields = (
        *_extent(heard, controls),
        *_range(heard, controls),
        heard.key,
        heard.chord,
        max(3, min(round((0.2 + 0.6 * controls.quoting) * heard.notes), heard.notes - 2)),
        min(max(2.5 * chromatic_share * daring, 0.001), 0.75),
        0.95 * 1.7 ** (daring - 1),
        0.8 * (controls.quoting - 0.5),
        2.5 * (controls.density - 0.5),
        heard.period_s,
        heard.swing,
    )
    return np.array(fields, PLAN)[()]


def _extent(heard: Heard, controls: Controls) -> tuple[int, int, int]:
    """The most notes, the tick of the last one, and its span."""
    staff = heard.staff
    last_beats = 2 if SPAN_TICKS[int(staff[row.SPAN, -1])] > 1.5 * TICKS_PER_BEAT else 1
    last_ticks = last_beats * TICKS_PER_BEAT
    if controls.notes is not None:
        return min(max(controls.notes, 1), MAX_ANSWER_NOTES), -1, last_ticks
    if controls.beats is not None:
        last_beat = max(math.floor(controls.beats) - (2 if controls.beats >= 8 else 1), 0)
        last_ticks = max(round((controls.beats - last_beat) * TICKS_PER_BEAT), 1)
    else:
        cue_ticks = staff.item(row.TICK, -1) - staff.item(row.TICK, heard.first)
        last_beat = max(round(controls.length * cue_ticks / TICKS_PER_BEAT), 2)
    last_tick = last_beat * TICKS_PER_BEAT
    return min(last_tick // int(SPAN_TICKS[0]) + 1, MAX_ANSWER_NOTES), last_tick, last_ticks


def _range(heard: Heard, controls: Controls) -> tuple[int, int]:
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


def octave_shift(heard: Heard, plan: Plan) -> int:
    """The octaves, in semitones, that bring the cue into a range that the player set elsewhere."""
    middle = (heard.lowest + heard.highest) / 2
    if plan["lowest"] <= middle <= plan["highest"]:
        return 0
    return 12 * round(((plan["lowest"] + plan["highest"]) / 2 - middle) / 12)


@kernel
def perform(
    phrase: Staff,
    plan: Plan,
    touch: float,
    velocity: float,
    accent: float,
    spread: float,
    notes: Notes,
) -> None:
    """Fill `notes` with the phrase, played in the player's manner."""
    start_tick, mean_pitch, on_beats = phrase[row.TICK, 0], 0.0, 0.0
    for index in range(len(notes)):
        mean_pitch += phrase[row.PITCH, index] / len(notes)
        on_beats += (phrase[row.TICK, index] % TICKS_PER_BEAT == 0) / len(notes)
    for index in range(len(notes)):
        note, tick = notes[index], int(phrase[row.TICK, index] - start_tick)
        is_last = index == len(notes) - 1
        next_tick = (
            tick + plan.last_span_ticks
            if is_last
            else int(phrase[row.TICK, index + 1] - start_tick)
        )
        onset_s = seconds(plan, tick)
        span_s = seconds(plan, next_tick) - onset_s
        held_s = max(touch, 0.7 * is_last) * min(span_s, _LONGEST_NOTE_BEATS * plan.period_s)
        note["onset_s"] = onset_s
        note["release_s"] = onset_s + max(min(held_s, span_s - _GAP_S), 0.25 * min(span_s, 0.12))
        note["pitch"] = phrase[row.PITCH, index]
        # Players lean on beats and on high notes, and ease off at the end.
        stress = (accent + 3) * ((tick % TICKS_PER_BEAT == 0) - on_beats)
        swell = min(max((phrase[row.PITCH, index] - mean_pitch) / 6, -1.0), 1.0) - 0.7 * is_last
        note["velocity"] = row.clamp(round(velocity + stress + (2 + 0.6 * spread) * swell), 1, 127)
