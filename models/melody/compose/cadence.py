"""Where a phrase closes, and on what. Each candidate has an ending of its own, from its form."""

import numpy as np

from sideman.models.hypernetwork.views import Integers
from sideman.models.melody.compose.planning import Outline
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.changes import Changes
from sideman.models.melody.notation.staff import TICKS_PER_BEAT, tone_bits

_OTHER_RESTS = 0.02  # the odds on the third or the fifth, where the tonic is to be had
_SPREAD = 2.0  # semitones further from its aim make a closing note e times rarer
_RECENT_NOTES = 24


def close_tick(outline: Outline, half_bars: int, after: int) -> int:
    """A strong beat so many half bars from the end, if there is one later than the tick `after`."""
    bar, end = outline.bar_ticks, outline.end
    # Only a solo may leave the last bar empty while the chords go on.
    most = 2 if outline.bars <= 2 else 3 if outline.breathes else 2 if outline.chords else 4
    half_bars = min(max(half_bars, 1 + outline.breathes), most)
    half_bars -= half_bars == 3 and not outline.breathes
    strong = bar if outline.metre.beats % 2 else bar // 2
    tick = min(outline.bars * bar - half_bars * bar // 2, end - 1) // strong * strong
    for later in (tick, (end - 1) // strong * strong, (end - 1) // TICKS_PER_BEAT * TICKS_PER_BEAT):
        if later > max(after, 0):
            return later
    return after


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
    outline: Outline,
    closes: Integers,
    aims: np.ndarray,
    changes: Changes,
    rng: np.random.Generator,
) -> Integers:
    """A pitch for the last note at each of those ticks, near the pitch that it aims at."""
    pitches = np.arange(max(outline.lowest, 1), max(outline.highest, 1) + 1)
    _, chords, roots, _ = changes[np.searchsorted(changes[:, 0], closes, "right") - 1].T
    tones = np.where(chords, chords, rest_tones(outline, 0))[:, None]
    odds = (tones >> pitches % 12 & 1).astype(float)
    if outline.scale and outline.closes:
        tonic, before = outline.scale.tonic, outline.before
        was_closed = bool(before.size) and before[row.PITCH, -1] % 12 == tonic
        # An open question, and any modal one, is brought home.
        others = _OTHER_RESTS if was_closed and outline.scale.name in ("major", "minor") else 1e-9
        odds[np.ix_((chords == 0) | (roots == tonic), pitches % 12 != tonic)] *= others
    nearness = -np.abs(pitches - aims[:, None]) / _SPREAD
    luck = rng.gumbel(size=odds.shape)
    return np.asarray(pitches[(np.log(odds + 1e-30) + nearness + luck).argmax(axis=1)])
