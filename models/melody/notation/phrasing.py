"""Dividing a written tune into phrases, so that a style can learn how they open and close."""

import numpy as np

from sideman.models.hypernetwork.views import Integers
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.staff import PHRASE_BARS, TICKS_PER_BEAT, Staff
from sideman.models.music.beat_map import BeatMap

_SILENCE_BARS = 2.5  # a note so long, with its rest, closes a phrase wherever it falls
_BAR_WORTH = np.array([0.0, 0.0, 0.3, 1.0])  # of a close in each bar of the phrase
_PLACE_WORTH = 1.3  # of one on a strong beat
_SAME_ENTRY_WORTH = 2.2  # of one after which the next phrase starts as this one did


def write_phrases(staff: Staff, beat_map: BeatMap) -> None:
    """Fill in the rows of bar and phrase. The staff's tick 0 is the map's first beat."""
    ticks = staff[row.TICK].astype(np.int64)
    bars, places, metres = _bars(ticks, beat_map)
    lengths = metres // 2 * TICKS_PER_BEAT
    spans = np.diff(ticks, append=ticks[-1] + 2 * lengths[-1]) / lengths
    is_strong = (2 * places % lengths == 0) & (places % TICKS_PER_BEAT == 0)
    # Of two equal notes, the later closes.
    worth = spans * np.where(is_strong, _PLACE_WORTH, 1) * (1 + 0.01 * places / lengths)
    staff[row.METRE], staff[row.BAR_LENGTH] = metres, lengths
    following = np.append(np.arange(1, len(ticks)), 0)
    first, count, last_bar = 0, 0, None
    while first < len(ticks):
        bar = bars[first] + (2 * places[first] >= lengths[first])
        if first:
            bar = max(bar, bars[first - 1] + (bars[first - 1] == bars[first]))
        within = slice(first, max(np.searchsorted(bars, bar + PHRASE_BARS), first + 1))
        silences = np.flatnonzero(spans[within] >= _SILENCE_BARS)
        merits = worth[within] * _BAR_WORTH[np.maximum(bars[within] - bar, 0)]
        merits[places[following[within]] == places[first]] *= _SAME_ENTRY_WORTH
        close = first + int(silences[0] if len(silences) else merits.argmax())
        close = close if len(silences) or merits.any() else within.stop - 1
        phrase = slice(first, close + 1)
        staff[row.INTO_PHRASE, phrase] = (bars[phrase] - bar) * lengths[phrase] + places[phrase]
        lag_bars = PHRASE_BARS if last_bar is None else max(bar - last_bar, 1)
        staff[row.LAG, phrase] = lag_bars * lengths[phrase]
        staff[row.OPENS, first], staff[row.ANSWERS, phrase] = 1, count % 2
        staff[row.GOAL, phrase] = staff[row.PITCH, close]
        staff[row.TO_CLOSE, phrase] = ticks[close] - ticks[phrase]
        first, count, last_bar = close + 1, count + 1, bar


def _bars(ticks: Integers, beat_map: BeatMap) -> tuple[Integers, Integers, Integers]:
    """Each tick's bar, its place in that bar, and its metre. Bars go on past the map's ends."""
    beats = np.clip(ticks // TICKS_PER_BEAT, 0, len(beat_map.places) - 1)
    metres = np.array([row.metre_code(metre) for metre in beat_map.metres])[beats]
    places = ticks + (beat_map.places[beats] - 1 - beats) * TICKS_PER_BEAT
    extra_bars, places = np.divmod(places, metres // 2 * TICKS_PER_BEAT)
    bars = np.cumsum(np.diff(beat_map.places, prepend=0) <= 0)[beats] + extra_bars
    return np.maximum.accumulate(bars), places, metres
