"""Playing a composed phrase with the player's swing, touch and loudness."""

from sideman.models.jit import kernel
from sideman.models.melody.compose.planning import Plan, seconds
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.staff import TICKS_PER_BEAT, Staff
from sideman.models.music.performance import Notes

_LONGEST_NOTE_BEATS = 2.5  # held; the rest of a longer span is a breath
_GAP_S = 0.01  # between notes, so that a synth never gets a release after the next onset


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
    notes[0]["velocity"] = first_velocity(velocity, accent)


@kernel
def first_velocity(velocity: float, accent: float) -> int:
    """The first note may have to sound before the rest are composed."""
    return row.clamp(round(velocity + accent / 2), 1, 127)
