"""The forms of real phrases: how each bar takes up an earlier one, and where the phrase closes.

A form holds no notes. An answer borrows one from a phrase that followed something like its cue.
"""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.hypernetwork.views import Integers
from sideman.models.melody.notation import relations
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.staff import PHRASE_BARS, TICKS_PER_BEAT, Staff

Forms: TypeAlias = NDArray[np.int8]  # a row for each phrase, and these columns

# Of the phrase before:
METRE = 0
DENSITY = 1  # log2 of its notes in a beat, in quarters
LAST_PLACE = 2  # eighths of a bar from its last note to its end
# Of the phrase itself:
ANSWERS = 3
CLOSE = 4  # half bars from its last note to its end
RISE = 5  # semitones from the mean pitch of the phrase before to that note
BARS = 6  # from here on, each bar's relation
COLUMNS = BARS + PHRASE_BARS

# For a style that has no forms: close where the cue did, and leave the rest to the libraries.
PLAIN_FORMS: Forms = np.array(
    [(8, 0, place, 1, close, -2, 0, 0, 0, 0) for place, close in ((4, 1), (8, 2), (16, 4))], np.int8
)

_MOST_FORMS = 6000
_FEWEST_NOTES = 4
# What each difference from the cue takes from a form's log odds.
_OTHER_METRE, _OTHER_DENSITY, _OTHER_PLACE, _OTHER_TURN = 3.0, 0.8, 0.7, 10.0
_NEW_BAR = 0.9  # and each bar with no model, since those are what the libraries write least well
_SAME_BAR = 1.5  # and each that is the bar before over again, which sounds stuck
# Added, by its relation, for an opening bar that keeps the cue's own contour.
_TAKING_UP = np.zeros(relations.COUNT)
_TAKING_UP[relations.SEQUENCE : relations.KIND_COUNT] = 3.3, 2.5, 2.1, 2.1
_FROM_THE_CLOSE = 2.0  # and a first bar modelled on the cue's last, which is often one long note
_QUOTING = 3.0  # added for each bar that is repeated, at the top of that control


def phrase_pairs(staff: Staff) -> Iterator[tuple[int, int, int]]:
    """The columns that bound each distinct pair of four-bar phrases in one metre and a key."""
    bounds, seen = [*np.flatnonzero(staff[row.OPENS]).tolist(), staff.shape[1]], set()
    for start, middle, after in zip(bounds, bounds[1:], bounds[2:], strict=False):
        bar, close = staff[[row.BAR_LENGTH, row.INTO_PHRASE], after - 1]
        pitches = staff[row.PITCH, start:after].tobytes()
        if (
            staff[row.HEARD, middle] >= middle - start
            and staff[row.LAG, middle] == PHRASE_BARS * bar
            and staff[row.KEY, middle] >= 0
            and min(middle - start, after - middle) >= _FEWEST_NOTES
            and np.ptp(staff[row.METRE, start:after]) == 0
            and -bar < staff[row.INTO_PHRASE, middle] < bar
            and close >= 2 * bar
            and pitches not in seen
        ):
            seen.add(pitches)
            yield start, middle, after


def learn_forms(staff: Staff, rng: np.random.Generator) -> Forms:
    forms = [_form(staff[:, a:b], staff[:, b:c]) for a, b, c in phrase_pairs(staff)]
    table = np.array(forms).reshape(-1, COLUMNS).clip(-127, 127).astype(np.int8)
    return table[rng.permutation(len(table))[:_MOST_FORMS]]


def check_forms(forms: NDArray[np.generic]) -> Forms:
    """Raises ValueError if they are not what `learn_forms` makes."""
    if forms.dtype != np.int8 or forms.ndim != 2 or forms.shape[1] != COLUMNS or not len(forms):
        raise ValueError("its forms are not a table of them")
    table = forms.astype(np.int8)
    if not np.isin(table[:, BARS:], range(relations.COUNT)).all():
        raise ValueError("a form has a bar of an unknown kind")
    return table


def draw_forms(
    forms: Forms,
    source: Staff,
    end: int,
    metre: int,
    answers: bool,
    quoting: float,
    count: int,
    rng: np.random.Generator,
) -> Integers:
    """Rows for a phrase that follows `source`, whose bars end at the tick `end`."""
    odds = _QUOTING * (2 * quoting - 1) * relations.QUOTES[forms[:, BARS:]].sum(axis=1)
    odds -= _OTHER_METRE * (forms[:, METRE] != metre) + _OTHER_TURN * (forms[:, ANSWERS] != answers)
    odds -= _NEW_BAR * (forms[:, BARS:] % relations.KIND_COUNT == relations.NEW).sum(axis=1)
    odds -= _SAME_BAR * (forms[:, BARS:] == relations.code(relations.REPEATS, 0)).sum(axis=1)
    odds -= _FROM_THE_CLOSE * (forms[:, BARS] > relations.code(relations.NEW, 0))
    if source.size:
        odds += _TAKING_UP[forms[:, BARS : BARS + 2]] @ (1, 0.4) * min(2 * quoting, 1)
        density, place = _described(source, end, metre)
        odds -= _OTHER_DENSITY * np.abs(forms[:, DENSITY] - float(density))
        odds -= _OTHER_PLACE * np.minimum(np.abs(forms[:, LAST_PLACE] - float(place)), 6)
    else:
        odds -= _OTHER_TURN * (relations.QUOTES[forms[:, BARS:]] > 0).sum(axis=1)
    totals = np.cumsum(np.exp(odds - odds.max()))
    drawn: Integers = forms[np.searchsorted(totals, rng.random(count) * totals[-1])].astype(
        np.int64
    )
    # Three bars as they were would be too near an echo.
    drawn[(drawn[:, BARS:-1] == relations.REPEATS).all(axis=1), -2] = relations.OPENS_ALIKE
    return drawn


def _described(source: Staff, end: float, metre: int) -> tuple[int, int]:
    first, last = source.item(row.TICK, 0), source.item(row.TICK, -1)
    density = np.log2(source.shape[1] * TICKS_PER_BEAT / (last - first + TICKS_PER_BEAT))
    return round(4 * density), round(8 * (end - last) / (metre // 2 * TICKS_PER_BEAT))


def _form(source: Staff, phrase: Staff) -> list[int]:
    metre, bar = int(phrase[row.METRE, 0]), int(phrase[row.BAR_LENGTH, 0])
    ticks = phrase[row.INTO_PHRASE].astype(np.int64)
    # A close that is pushed ahead of a strong beat belongs to it.
    is_pushed = row.SPAN_TICKS[int(phrase[row.SPAN, -1])] > TICKS_PER_BEAT
    close = 2 * PHRASE_BARS - 2 * (ticks[-1] + is_pushed * TICKS_PER_BEAT // 2) // bar
    bars = np.full(PHRASE_BARS, relations.NEW)
    bars[np.clip(ticks // bar, 0, PHRASE_BARS - 1)] = phrase[row.RELATION]
    last = ticks[-1] // bar
    if (relations.QUOTES[bars[:last]] == 1).all() and relations.QUOTES[bars[last]] > 0.5:
        bars[last] = relations.code(relations.RHYTHM, relations.A_PHRASE_AGO)  # or it is an echo
    rise = round(phrase[row.PITCH, -1] - source[row.PITCH].mean())
    described = _described(source, phrase[row.TICK, 0] - ticks[0], metre)
    return [metre, *described, int(phrase[row.ANSWERS, 0]), max(close, 1), rise, *bars]
