"""Where a note stands in its phrase, and what was played at the same place in earlier bars."""

from collections.abc import Callable, Iterable

from sideman.models.jit import inlined, subroutine
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.relations import A_PHRASE_AGO, KIND_COUNT, MODELS
from sideman.models.melody.notation.staff import PHRASE_BARS, Staff

LAGS = (*MODELS, "8bars", "model")  # how long ago; the last is whichever its bar is modelled on
LAG_COUNT, MODEL = len(LAGS), LAGS.index("model")
MEETINGS = ["?", "between notes", "on a note"]
ON_A_NOTE = 2
# Whether the last note was as it was then, and in how many quarters of the last eight that held.
LIKENESS = ["?", *(f"{last} {share}/3" for last in ("left", "kept") for share in range(4))]
TIMES = ["?", "2/4", "6/8", "3/4", "9/8", "4/4", "12/8", "other"]
TURNS = ["question", "answer"]
PROGRESS = ["?", "first", "upbeat", *(f"bar {1 + half / 2:g}" for half in range(2 * PHRASE_BARS))]
TO_CLOSE = ["?", "now", "1/3", "1/2", "1", "2", "4", "8", "more"]  # beats at most

_CLOSE_TICKS = (0, 4, 6, 12, 24, 48, 96)
_NEAR_TICKS = 1.9  # a bar that is heard, and not written, is never quite the length it is taken for
_COMPARED_NOTES = 8


def lagged(add: Callable[[str, Iterable[object]], int], name: str, labels: list[str]) -> int:
    """A view for each lag, in consecutive rows."""
    return min(add(f"{name}-{lag}", labels) for lag in LAGS)


@inlined
def time(metre: int) -> int:
    """An index of `TIMES`."""
    return 0 if not metre else metre - 3 if 4 <= metre <= 9 else 7


@subroutine
def progress(staff: Staff, note: int) -> int:
    """An index of `PROGRESS`."""
    metre, tick = int(staff[row.METRE, note]), int(staff[row.INTO_PHRASE, note])
    if not metre or staff[row.OPENS, note]:
        return int(metre > 0)
    return 2 if tick < 0 else 3 + 2 * tick // row.bar_ticks(metre) % (2 * PHRASE_BARS)


@subroutine
def to_close(goal: int, ticks: int) -> int:
    """An index of `TO_CLOSE`."""
    level = 1
    for most in _CLOSE_TICKS:
        level += ticks > most
    return level if goal else 0


@subroutine
def lag_length(staff: Staff, note: int, lag: int) -> float:
    if lag == MODEL:
        lag = A_PHRASE_AGO - int(staff[row.RELATION, note]) // KIND_COUNT
    bars = 1 << lag
    return float(
        staff[row.LAG, note] if lag == A_PHRASE_AGO else bars * staff[row.BAR_LENGTH, note]
    )


@subroutine
def look_back(staff: Staff, note: int, lag: int) -> tuple[int, int, int, int, int]:
    """The first note at or after the same place, one of `LAGS` ago.

    With it come an index of `MEETINGS`, and three of `LIKENESS`: for the pitches, the steps and the
    spans that led to the two places.
    """
    length, oldest = lag_length(staff, note, lag), note - row.remembered(staff, note)
    there, then = staff[row.DUE, note] - length, note
    while then > oldest and staff[row.TICK, then - 1] >= there - _NEAR_TICKS:
        then -= 1
    is_on_note = then < note and staff[row.TICK, then] <= there + _NEAR_TICKS
    if then == note or (then == oldest and not is_on_note):
        return note, 0, 0, 0, 0
    compared = pitches = steps = spans = 0  # the last three have a bit for each note compared
    earlier = then
    for now in range(note - 1, max(note - _COMPARED_NOTES, oldest) - 1, -1):
        there = staff[row.TICK, now] - length
        while earlier >= oldest and staff[row.TICK, earlier] > there + _NEAR_TICKS:
            earlier -= 1
        if earlier < oldest:
            break
        if staff[row.TICK, earlier] >= there - _NEAR_TICKS:
            pitches |= (staff[row.PITCH, earlier] == staff[row.PITCH, now]) << compared
            steps |= (staff[row.STEP, earlier] == staff[row.STEP, now]) << compared
            spans |= (staff[row.SPAN, earlier] == staff[row.SPAN, now]) << compared
        compared += 1
    return (
        then,
        1 + is_on_note,
        _likeness(pitches, compared),
        _likeness(steps, compared),
        _likeness(spans, compared),
    )


@subroutine
def _likeness(matches: int, compared: int) -> int:
    count = 0
    for back in range(compared):
        count += matches >> back & 1
    return 1 + 4 * (matches & 1) + min(4 * count // (compared + 1), 3) if compared else 0
