"""The judge of whole phrases: a library that has learned to tell real ones from the style's own.

Its views are measures of a phrase, and of how it stands to the phrase that it takes up.
"""

import numpy as np
from numpy.typing import NDArray

from sideman.models.hypernetwork.library import Library, read_genome
from sideman.models.hypernetwork.views import Examples, Floats, Integers, Views
from sideman.models.jit import kernel, subroutine
from sideman.models.melody.features import form
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.staff import TICKS_PER_BEAT, Staff

VIEWS = Views()
_MOST_BOUNDS = 9
_BOUNDS: list[list[float]] = []


def _measure(name: str, *bounds: float) -> int:
    """A view whose value is how many of the bounds the measure has reached."""
    _BOUNDS.append([*bounds, *[np.inf] * (_MOST_BOUNDS - len(bounds))])
    return VIEWS.context(name, [f"<{bounds[0]:g}", *(f"{bound:g}+" for bound in bounds)])


def _either_way(*bounds: float) -> tuple[float, ...]:
    return (*(-bound for bound in reversed(bounds)), *bounds)


_ANY_PITCH = (0,)  # only its change counts, so that a phrase is judged the same in every key
# A phrase's own traits, each with its bounds and those of its change from the phrase before.
_TRAITS = {
    "notes": ((3, 3.6, 4.2, 4.8), (0.06, 0.2, 0.45)),  # log2 of their number
    "height": (_ANY_PITCH, (0.4, 1.2, 2.5, 4)),
    "top": (_ANY_PITCH, (0.5, 2.5, 5.5)),
    "bottom": (_ANY_PITCH, (0.5, 2.5, 5.5)),
    "range": ((5, 7, 9, 12, 13, 15, 18), (0.5, 2.5, 5.5)),
    "stride": ((1.5, 1.9, 2.3, 2.8, 3.4, 4.2), (0.15, 0.45, 1)),  # the mean interval
    "repeats": ((0.01, 0.08, 0.16, 0.26, 0.4), (0.04, 0.12)),  # shares of the intervals
    "steps": ((0.25, 0.4, 0.55, 0.7, 0.85), (0.06, 0.18)),
    "leaps": ((0.01, 0.08, 0.16, 0.28), (0.04, 0.12)),
    "turns": ((0.25, 0.4, 0.55, 0.7), (0.07, 0.2)),
    "widest": ((4, 5, 6, 8, 10, 12, 13), (0.5, 3.5)),
    "pitches": ((4, 5, 6, 7, 8, 9, 11), (0.5, 1.5, 3.5)),  # how many different ones
    "values": ((2, 3, 4, 5, 6), (0.5, 1.5)),  # and note values
    "offbeats": ((0.1, 0.3, 0.45, 0.6, 0.72), (0.04, 0.12)),
    "tied": ((0.01, 0.06, 0.15), (0.03, 0.1)),  # notes that start off a beat and last over one
    "longest": ((7, 13, 19, 25, 37), (1, 13)),  # in ticks, before the last note
    "peak": ((0.12, 0.3, 0.5, 0.7, 0.85), (0.08, 0.3)),  # how far through it comes
    "figures": (
        (0.01, 0.1, 0.2, 0.35),
        (0.05, 0.18),
    ),  # runs of three pitches that come again
}
_OWN = min(_measure(name, *bounds) for name, (bounds, _) in _TRAITS.items())
_CHANGE = min(_measure(f"{name}-change", *_either_way(*by)) for name, (_, by) in _TRAITS.items())
_KEPT = _measure("kept", 0.05, 0.15, 0.3, 0.45, 0.6, 0.75)  # notes as they were a phrase ago
_OPENING = _measure("opening", 1, 2, 4, 7, 12)  # such notes, from the first on
_RETURNS = _measure("returns", 1, 2, 3, 5)  # times that it leaves them and comes back
_ONSETS = _measure("onsets", 0.5, 0.65, 0.8, 0.9, 0.99)  # that the two phrases share
_RHYTHMS = _measure("rhythms", 1, 2, 3)  # bars in a rhythm of that phrase's
_OWN_RHYTHMS = _measure("own-rhythms", 1, 2)  # bars in the rhythm of an earlier one of its own
_SAME_BARS = _measure("same-bars", 2, 3)  # the most bars that are alike in all
_CYCLE = _measure("cycle", 2, 4, 6, 8)  # notes of the longest figure that comes three times running
_LAST_MOVE = _measure("last-move", -7, -4, -2, 0, 1, 3, 5, 8)
_LAST_BUT_ONE = _measure("last-but-one", 4, 5, 7, 13, 25)  # its span
_CLOSE = _measure("close", 2.5, 3, 3.25, 3.5, 3.75)  # in bars
_CLOSE_BEFORE = _measure("close-before", 2.5, 3, 3.25, 3.5, 3.75)
_LAST_HEIGHT = _measure("last-height", -7, -4, -2, 0, 2, 5)  # over its mean pitch
_FALL = _measure("fall", *_either_way(0.5, 3, 6))  # of its second half from its first
_TIME = _measure("time", *range(2, 8))
_REAL = VIEWS.option("real", ["no", "yes"])
MEASURES = len(_BOUNDS)
_BOUND_TABLE = np.array(_BOUNDS, np.float32)

FOUNDERS = read_genome(
    VIEWS,
    "\n".join(f"0.04 {name} real" for name in VIEWS.names(of_option=False))
    + """
0.04 time close close-before real, kept opening real, kept returns real, time last-but-one real
0.02 kept onsets real, range pitches real, notes pitches real, last-move last-but-one real
""",
)

VETO = -50.0
_LAST_LEAP = -0.7  # for each semitone past a third; the closing note is set before the way to it
_TRAIT_COUNT = len(_TRAITS)
_LONGEST_FIGURE, _LOOP_NOTES = 8, 8
_BARS = 16  # room for the bars of two phrases


def judged(measures: Floats, is_real: Integers) -> Examples:
    """`measures` has a row for each phrase."""
    contexts, options = VIEWS.blank(len(measures), 2)
    contexts[:] = (measures[:, :, None] >= _BOUND_TABLE).sum(axis=2)
    options[:, _REAL, 1] = 1
    return Examples(contexts, options, is_real)


def realness(judge: Library | None, measures: Floats) -> NDArray[np.float64]:
    """The log odds that each phrase is real, but for a constant. Any that sticks is vetoed."""
    odds = np.where(sticks(measures), VETO, 0.0)
    odds += _LAST_LEAP * np.maximum(np.abs(measures[:, _LAST_MOVE]) - 4, 0)
    if judge:
        scores = judge.scores(judged(measures, np.zeros(len(measures), np.int64)))
        odds += scores[:, 1] - scores[:, 0]
    return odds


def sticks(measures: Floats) -> NDArray[np.bool_]:
    """Whether each phrase plays a bar or a figure three times."""
    return (measures[:, _SAME_BARS] >= 3) | (measures[:, _CYCLE] >= _LOOP_NOTES)


@kernel
def kept_notes(staff: Staff, first: int, after: int) -> int:
    """How many of these notes have the place and the pitch that they had a phrase ago."""
    kept = 0
    for note in range(first, after):
        kept += _counterpart(staff, note) == 2
    return kept


@subroutine
def _counterpart(staff: Staff, note: int) -> int:
    """What was in its place a phrase ago: 0 for no note, 1 for another pitch, 2 for the same."""
    there, then = staff[row.TICK, note] - staff[row.LAG, note], note
    oldest = note - row.remembered(staff, note)
    while then > oldest and staff[row.TICK, then] > there:
        then -= 1
    if staff[row.TICK, then] != there:
        return 0
    return 1 + int(staff[row.PITCH, then] == staff[row.PITCH, note])


@kernel
def measure(staff: Staff, first: int, after: int, measures: Floats) -> None:
    """Fill in the measures of the phrase from column `first` up to `after`."""
    last, metre, lag = after - 1, int(staff[row.METRE, first]), staff[row.LAG, first]
    bar, count = row.bar_ticks(metre), after - first
    bar_line = staff[row.TICK, first] - staff[row.INTO_PHRASE, first]
    source = source_end = first
    while source > first - row.remembered(staff, first):
        if staff[row.TICK, source - 1] < bar_line - lag - bar / 2:
            break
        source -= 1
        if staff[row.TICK, source] >= bar_line - lag + row.PHRASE_BARS * bar:
            source_end = source
    measures[:] = 0
    _traits(staff, first, after, measures[_OWN:])
    if source < source_end:
        _traits(staff, source, source_end, measures[_CHANGE:])
        for trait in range(_TRAIT_COUNT):
            measures[_CHANGE + trait] = measures[_OWN + trait] - measures[_CHANGE + trait]
        measures[_CLOSE_BEFORE] = (staff[row.TICK, source_end - 1] - bar_line + lag) / bar

    was_kept = True
    for note in range(first, after):
        counterpart = _counterpart(staff, note)
        is_kept = counterpart == 2
        measures[_KEPT] += is_kept / count
        measures[_ONSETS] += 2 * (counterpart > 0) / (count + source_end - source)
        measures[_OPENING] += is_kept and measures[_OPENING] == note - first
        measures[_RETURNS] += is_kept and not was_kept
        was_kept = is_kept
        half = 1 if 2 * (note - first) >= count else -1
        measures[_FALL] += half * 2 * (staff[row.PITCH, note] - measures[_OWN + 1]) / count
    _compare_bars(staff, source, first, after, int(bar_line), measures)
    for period in range(1, _LONGEST_FIGURE + 1):
        run = 0
        for note in range(first + period, after):
            run = run + 1 if staff[row.PITCH, note] == staff[row.PITCH, note - period] else 0
            if run >= 2 * period:
                measures[_CYCLE] = max(measures[_CYCLE], run + period)
    before = max(last - 1, first)
    measures[_LAST_MOVE] = staff[row.PITCH, last] - staff[row.PITCH, before]
    measures[_LAST_BUT_ONE] = staff[row.TICK, last] - staff[row.TICK, before]
    measures[_CLOSE], measures[_TIME] = staff[row.INTO_PHRASE, last] / bar, form.time(metre)
    measures[_LAST_HEIGHT] = staff[row.PITCH, last] - measures[_OWN + 1]


@subroutine
def _traits(staff: Staff, first: int, after: int, traits: Floats) -> None:
    """In the order of `_TRAITS`."""
    count, peak, bottom, rising = after - first, first, staff[row.PITCH, first], 0.0
    moves = max(count - 1, 1)
    total = stride = repeats = steps = leaps = turns = widest = 0.0
    pitches = values = offbeats = tied = longest = figures = 0.0
    for note in range(first, after):
        pitch, place = staff[row.PITCH, note], staff[row.TICK, note] % TICKS_PER_BEAT
        total, bottom, offbeats = total + pitch, min(bottom, pitch), offbeats + (place > 0)
        peak = note if pitch > staff[row.PITCH, peak] else peak
        is_new_pitch, is_new_value, is_old_figure = True, note + 1 < after, False
        for then in range(first, note):
            is_new_pitch &= staff[row.PITCH, then] != pitch
            is_new_value &= staff[row.SPAN, then] != staff[row.SPAN, note]
            is_old_figure |= (
                then > first + 1
                and staff[row.PITCH, then] == pitch
                and staff[row.PITCH, then - 1] == staff[row.PITCH, note - 1]
                and staff[row.PITCH, then - 2] == staff[row.PITCH, note - 2]
            )
        pitches, values = pitches + is_new_pitch, values + is_new_value
        figures += is_old_figure
        if note + 1 < after:
            move = staff[row.PITCH, note + 1] - pitch
            span = staff[row.TICK, note + 1] - staff[row.TICK, note]
            stride, widest, longest = stride + abs(move), max(widest, abs(move)), max(longest, span)
            repeats, leaps = repeats + (move == 0), leaps + (abs(move) > 4)
            steps, turns = steps + (0 < abs(move) <= 2), turns + (move * rising < 0)
            tied += place > 0 and place + span > TICKS_PER_BEAT
            rising = move or rising
    top = float(staff[row.PITCH, peak])
    traits[0], traits[1], traits[2], traits[3] = np.log2(count), total / count, top, bottom
    traits[4], traits[5], traits[6] = top - bottom, stride / moves, repeats / moves
    traits[7], traits[8], traits[9], traits[10] = (
        steps / moves,
        leaps / moves,
        turns / moves,
        widest,
    )
    traits[11], traits[12], traits[13], traits[14] = pitches, values, offbeats / count, tied / moves
    traits[15], traits[16], traits[17] = longest, (peak - first) / moves, figures / count


@subroutine
def _compare_bars(
    staff: Staff, source: int, first: int, after: int, bar_line: int, measures: Floats
) -> None:
    """Bars are compared by hashes of their onsets, and of their onsets with their pitches."""
    bar, own = row.bar_ticks(int(staff[row.METRE, first])), _BARS // 2
    rhythms, tunes = np.zeros(_BARS, np.int64), np.zeros(_BARS, np.int64)
    for note in range(source, after):
        tick = int(staff[row.TICK, note]) - bar_line
        index = row.clamp(own + tick // bar, 0, _BARS - 1)
        rhythms[index] = rhythms[index] * 1009 + tick % bar + 1
        tunes[index] = tunes[index] * 100_003 + 128 * (tick % bar) + int(staff[row.PITCH, note]) + 1
    for index in range(own, _BARS):
        in_source = in_own = False
        alike = 1
        for earlier in range(index if rhythms[index] else 0):
            in_source |= earlier < own and rhythms[earlier] == rhythms[index]
            in_own |= earlier >= own and rhythms[earlier] == rhythms[index]
            alike += earlier >= own and tunes[earlier] == tunes[index]
        measures[_RHYTHMS] += in_source
        measures[_OWN_RHYTHMS] += in_own
        measures[_SAME_BARS] = max(measures[_SAME_BARS], alike)
