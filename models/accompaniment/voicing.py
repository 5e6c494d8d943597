"""Where a chord's notes go: near the last chord's, under the melody, and clear of the mud."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from sideman.models.music.chords import Chord

LOWEST_THIRD = 46  # on a piano, a third whose lower note is below this is a growl
_CLEAR, _LOWEST_SECOND = 49, 52
_LOWEST, _HIGHEST = 45, 84


def voice(
    chord: Chord, size: int, usual_pitch: float, floor: int, ceiling: int, last: Sequence[int]
) -> tuple[int, ...]:
    """So many notes, or fewer where there is no room for them between `floor` and `ceiling`."""

    def cost(option: tuple[tuple[int, ...], float]) -> float:
        pitches, roughness = option
        moved = sum(min(abs(pitch - old) for old in last) for pitch in pitches) if last else 0
        outside = max(pitches[-1] + 1 - ceiling, 0) + max(floor - pitches[0], 0)
        height = sum(pitches) / len(pitches)
        return (
            roughness
            + moved / len(pitches)
            + 0.6 * abs(height - usual_pitch)
            + 60 * min(outside, 1)
            + outside
        )

    return min(_voicings(chord.root, chord.quality, size), key=cost)[0]


@cache
def _voicings(root: int, quality: str, size: int) -> list[tuple[tuple[int, ...], float]]:
    """Every close position, with a price for its faults and for each note that it lacks."""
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
            found.append((pitches, lack + sum(_roughness(*pair) for pair in pairwise(pitches))))
    return found


def _roughness(lower: int, upper: int) -> float:
    gap = upper - lower
    is_muddy = (gap <= 4 and lower < LOWEST_THIRD) or (gap <= 2 and lower < _LOWEST_SECOND)
    return 30.0 * is_muddy + 3 * (gap == 1) + max(_CLEAR - lower, 0)
