"""Reading a phrase again as a whole, once it has ended.

A phrase most likely began on a bar line or an upbeat, filled two, four or eight bars, and ended
on a strong beat. Each of the beam's readings is traced back to the phrase's first note, and every
way of barring it is scored by those signs and by what was heard live.
"""

import numpy as np
from numpy.typing import NDArray

from sideman.models.listening.time.count import Count, quicker_count
from sideman.models.listening.time.decoder import Decoder, Readings
from sideman.models.listening.time.phrase_signs import WEIGHTS
from sideman.models.listening.time.places import TICKS_PER_BEAT
from sideman.models.music.timeline import Metre, Timeline

_TOGETHER_S = 0.07


def likeliest_barring(
    signs: NDArray[np.float64], decoder: Decoder, readings: Readings, count: Count
) -> Timeline:
    scores = signs @ WEIGHTS
    odds = np.exp(scores - scores.max()) * (decoder["bar_beats"] > 0)
    odds /= odds.sum()
    traced = readings[: len(odds), None]
    periods_s = traced["period_s"]
    origins_s = traced["time_s"] - (decoder["place"] + traced["tick"] / TICKS_PER_BEAT) * periods_s
    reading, beat = np.unravel_index(odds.argmax(), odds.shape)
    metre = Metre(int(decoder["bar_beats"][beat]), bool(decoder["is_compound"][beat]))
    best = Timeline(origins_s.item(reading, beat), periods_s.item(reading), metre)

    def agreement(every_s: NDArray[np.float64]) -> float:
        """The odds of the barrings that have such a line where the best has its next bar line."""
        apart_s = (best.origin_s + best.bar_s - origins_s + every_s / 2) % every_s - every_s / 2
        return min(float(odds[np.abs(apart_s) < _TOGETHER_S].sum()), 1.0)

    beat_confidence = agreement(periods_s)
    bar_confidence = agreement(np.maximum(decoder["bar_beats"], 1) * periods_s)
    parts = quicker_count(count, decoder, int(beat), best.period_s)
    if parts == 3:
        metre, bar_confidence = Metre(3), beat_confidence
    elif parts == 2:
        metre = Metre(4)
    swing = 0.5 if metre.is_compound else float(count["swing"])
    return Timeline(
        best.origin_s, best.period_s / parts, metre, beat_confidence, bar_confidence, swing
    )
