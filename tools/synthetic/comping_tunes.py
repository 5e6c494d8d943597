"""A tune over given chords, in four-bar phrases that restate a rhythm and close on a long note."""

from collections.abc import Sequence
from itertools import accumulate
from random import Random

from sideman.models.music.scales import Scale
from sideman.models.music.timeline import Metre
from sideman.tools.synthetic.harmony import Harmony
from sideman.tools.synthetic.textures import Played, next_in

# Lengths in beats; a negative one is a rest.
_SIMPLE = ((1,), (1,), (2,), (0.5, 0.5), (0.5, 0.5), (1.5, 0.5), (0.75, 0.25), (0.5, 0.25, 0.25))
_SYNCOPATED = ((0.5, 1, 0.5), (-0.5, 0.5), (0.5, 1.5), (-1,), (0.5, 0.5), (1,))
_COMPOUND = (
    (1,),
    (1 / 3,) * 3,
    (1 / 3,) * 3,
    (2 / 3, 1 / 3),
    (2 / 3, 1 / 3),
    (1 / 2, 1 / 6, 1 / 3),
)
_PLAIN = ((1,), (1,), (1,), (1,), (2,), (1.5, 0.5))


def tune(
    metre: Metre,
    by_beat: Sequence[Harmony],
    scales: Sequence[Scale],
    upbeat_beats: float,
    is_plain: bool,
    rng: Random,
) -> Played:
    cells = [*(_COMPOUND if metre.is_compound else _PLAIN if is_plain else _SIMPLE)]
    if not (metre.is_compound or is_plain) and rng.random() < 0.4:
        cells += _SYNCOPATED
    cells = rng.choices(cells, k=rng.randint(3, 6))
    motifs = [_rhythm(cells, metre.beats, rng) for _ in range(3)]
    centre, leaping = rng.randrange(68, 79), rng.uniform(0.05, 0.5)
    pitch, direction = centre, 1
    rhythm = [(-upbeat_beats, upbeat_beats)] if upbeat_beats else []
    for bar, start in enumerate(range(0, len(by_beat), metre.beats)):
        motif = motifs[bar % 2] if rng.random() < 0.75 else motifs[2]
        is_last = start + metre.beats >= len(by_beat)
        if is_last or (bar % 4 == 3 and rng.random() < 0.85):
            motif = [(0.0, (metre.beats - upbeat_beats) * rng.choice((1, 0.75, 0.5)))]
            if upbeat_beats and not is_last:
                motif.append((metre.beats - upbeat_beats, upbeat_beats))
        rhythm += [(start + onset, length) for onset, length in motif]
    for onset, length in rhythm:
        beat = max(int(onset), 0)
        is_strong = length > 1 or (
            onset % 1 == 0 and rng.random() < (0.6 if beat % metre.beats else 0.9)
        )
        pool = by_beat[beat].tones if is_strong or rng.random() < leaping else by_beat[beat].scale
        if scales[beat].name == "blues" and rng.random() < 0.8:
            pool = scales[beat].pitch_classes
        if rng.random() < 0.3 or direction * (pitch - centre) > 5:
            direction = -1 if pitch > centre + rng.randint(-5, 5) else 1
        if rng.random() > 0.12 or pitch % 12 not in pool:
            pitch = next_in(pool, pitch, direction)
        yield onset, length, pitch


def _rhythm(
    cells: Sequence[tuple[float, ...]], beats: int, rng: Random
) -> list[tuple[float, float]]:
    lengths = [length for cell in rng.choices(cells, k=beats) for length in cell]
    onsets = [round(onset, 6) for onset in accumulate(map(abs, lengths), initial=0.0)]
    notes = [
        (onset, min(length, beats - onset)) for onset, length in zip(onsets, lengths, strict=False)
    ]
    return [(onset, length) for onset, length in notes if length > 0] or [(0.0, beats)]
