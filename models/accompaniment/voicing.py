"""Where a chord's notes go: near the last chord's, under the melody, and clear of the mud."""

import math
from functools import cache, lru_cache
from itertools import pairwise

from sideman.models.music.chords import Chord

LOWEST_THIRD = 46  # on a piano, a third whose lower note is below this is a growl
_CLEAR, _LOWEST_SECOND = 49, 52
_LOWEST, _HIGHEST = 45, 84


@lru_cache(maxsize=1024)
def voice(
    chord: Chord, size: int, usual_pitch: int, floor: int, ceiling: int, last: tuple[int, ...]
) -> tuple[int, ...]:
    """So many notes, or fewer where there is no room for them between `floor` and `ceiling`."""
    best, least = last, math.inf
    for pitches, fault, height in _voicings(chord.root, chord.quality, size):
        outside = max(pitches[-1] + 1 - ceiling, 0) + max(floor - pitches[0], 0)
        cost = fault + 0.6 * abs(height - usual_pitch) + (60 + outside if outside else 0)
        if last and cost < least:
            cost += sum(min(abs(pitch - old) for old in last) for pitch in pitches) / len(pitches)
        if cost < least:
            best, least = pitches, cost
    return best


@cache
def _voicings(root: int, quality: str, size: int) -> list[tuple[tuple[int, ...], float, float]]:
    """Every close position, with a price for its faults and missing notes, and its mean pitch."""
    _, third, fifth, *more = Chord(root, quality).pitch_classes
    # The third and the seventh tell most, and the bass has the root.
    ranked = [third, *more, fifth, root]
    choices = [
        (ranked[:count], 4.0 * (size - count)) for count in range(1, min(size, len(ranked)) + 1)
    ]
    if not more:
        choices.append(([third, root], 4.0 * (size - 2) + 1))
    found = []
    for tones, lack in choices:
        ladder = [pitch for pitch in range(_LOWEST, _HIGHEST) if pitch % 12 in tones]
        for first in range(len(ladder) - len(tones) + 1):
            pitches = tuple(ladder[first : first + len(tones)])
            fault = lack + sum(_roughness(*pair) for pair in pairwise(pitches))
            found.append((pitches, fault, sum(pitches) / len(pitches)))
    return sorted(found, key=lambda voicing: voicing[1])


def _roughness(lower: int, upper: int) -> float:
    gap = upper - lower
    is_muddy = (gap <= 4 and lower < LOWEST_THIRD) or (gap <= 2 and lower < _LOWEST_SECOND)
    return 30.0 * is_muddy + 3 * (gap == 1) + max(_CLEAR - lower, 0)
