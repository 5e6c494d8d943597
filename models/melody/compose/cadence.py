"""Where a phrase may close, and on what. Each candidate draws an ending of its own."""

import numpy as np

from sideman.models.hypernetwork.views import Integers
from sideman.models.melody.compose.planning import Outline
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.changes import Changes
from sideman.models.melody.notation.staff import TICKS_PER_BEAT, Staff, tone_bits

_AS_THE_CUE = 4.0  # the odds on closing in the same place as the phrase before
_TIED_OVER = 0.15  # and on closing a bar early, where that phrase did not
_OTHER_RESTS = 0.06  # the odds on the third or the fifth, where the tonic is to be had
_FALL = 2  # semitones below its mean pitch that a phrase tends to close
_SPREAD = 2.5  # semitones further from there make a closing note e times rarer
_RECENT_NOTES = 24


def draw_closes(outline: Outline, after: int, count: int, rng: np.random.Generator) -> Integers:
    """Ticks for the last note: strong beats at the end, later than the tick `after`."""
    bar, end = outline.bar_ticks, outline.end
    strong = bar if outline.metre.beats % 2 else bar // 2
    last_bar = (end - 1) // bar * bar
    odds = dict.fromkeys(range(last_bar, end, strong), 1.0)
    if outline.breathes and outline.bars > 1:
        odds = {last_bar: 2.0, last_bar - strong: float(outline.bars > 2)}
    elif outline.bars > 2 and not outline.chords:
        odds[last_bar - bar] = _TIED_OVER
    if outline.before.size and outline.answers:
        cued = int(outline.before[row.TICK, -1]) + outline.lag
        cued += (outline.bars * bar - outline.lag) // bar * bar
        if odds.get(cued):
            odds[cued] = _AS_THE_CUE
    odds = {tick: odd for tick, odd in odds.items() if odd and tick > max(after, 0)}
    odds = odds or {max((end - 1) // TICKS_PER_BEAT * TICKS_PER_BEAT, after): 1.0}
    return _drawn(np.array(list(odds)), np.array(list(odds.values())), count, rng)


def rest_tones(outline: Outline, chord: int) -> int:
    """A bit for each pitch class that the last note may have, over a chord or over none."""
    if chord:
        return chord
    if outline.scale is None:
        recent = outline.before[row.PITCH, -_RECENT_NOTES:].astype(np.int64) % 12
        return tone_bits(np.argsort(-np.bincount(recent, minlength=12), kind="stable")[:3].tolist())
    third = 3 if outline.key >= 12 else 4
    steps = (0, third, 7) if outline.closes else (2, third, 7)
    return tone_bits(outline.scale.tonic + step for step in steps) & outline.home or outline.home


def draw_goals(
    outline: Outline, closes: Integers, changes: Changes, lead_in: Staff, rng: np.random.Generator
) -> Integers:
    """A pitch for each of those last notes, near where `lead_in` lies."""
    pitches = np.arange(max(outline.lowest, 1), max(outline.highest, 1) + 1)
    recent = lead_in[row.PITCH, -_RECENT_NOTES:] if lead_in.size else pitches
    nearness = np.exp(-np.abs(pitches - (recent.mean() - _FALL)) / _SPREAD)
    goals = np.zeros_like(closes)
    for close in set(closes.tolist()):
        _, chord, root, _ = changes[np.searchsorted(changes[:, 0], close, "right") - 1].tolist()
        tones = rest_tones(outline, chord)
        odds = (tones >> pitches % 12 & 1).astype(float)
        if outline.scale and outline.closes:
            tonic = outline.scale.tonic
            is_plain = outline.scale.name in ("major", "minor")
            was_closed = bool(lead_in.size) and lead_in[row.PITCH, -1] % 12 == tonic
            if tones >> tonic & 1 and (not chord or root == tonic):
                odds[pitches % 12 != tonic] *= _OTHER_RESTS if is_plain and was_closed else 1e-9
        here = closes == close
        goals[here] = _drawn(pitches, (odds + 1e-15) * nearness, int(here.sum()), rng)
    return goals


def _drawn(values: Integers, odds: np.ndarray, count: int, rng: np.random.Generator) -> Integers:
    totals = np.cumsum(odds)
    return np.asarray(values[np.searchsorted(totals, rng.random(count) * totals[-1])])
