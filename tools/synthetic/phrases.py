"""Short phrases with waits between them, as a player trades with Sideman."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from sideman.models.listening.time.tracker import NEW_SONG_SILENCE_S
from sideman.models.music.keys import KEYS
from sideman.tools.corpus.labelled import Labelled, one_after_another
from sideman.tools.synthetic.variations import excerpt

_PHRASES = 8
_SAME_KEY, _NEAR_KEY = 0.35, 0.5  # the chances for each phrase; the rest are in any key
_CARRYING_ON = 0.4  # of those in the same key


def opening(piece: Labelled, notes: int, first: int = 0) -> Labelled:
    """So many notes from the `first`, with any that are struck together with the last."""
    onsets_s = piece.notes["onset_s"][first : first + notes]
    return excerpt(piece, onsets_s[0], onsets_s[-1] + 0.01)


def near_keys(key: int) -> list[int]:
    """The five others whose signatures are within one sharp or flat of its own."""
    own = set(KEYS[key].scale)
    return [one.index for one in KEYS if len(own & set(one.scale)) >= 6 and one.index != key]


def in_key(piece: Labelled, key: int) -> Labelled:
    """Moved so that it starts on that key's tonic."""
    return piece.transposed((key - int(piece.keys[0]) + 6) % 12 - 6)


def traded(draw: Callable[[], Labelled], rng: Generator) -> Labelled:
    phrases: list[Labelled] = []
    piece, end, key = draw(), 0, 0
    for _ in range(_PHRASES):
        turn = rng.random()
        if turn > _SAME_KEY * _CARRYING_ON or end >= len(piece.notes):
            piece, end = draw(), 0
            for _ in range(4):  # a minor phrase cannot be moved into a major key
                if turn < _SAME_KEY and piece.keys[0] // 12 != key // 12:
                    piece = draw()
        onsets_s = piece.notes["onset_s"][end:]
        count = int(np.searchsorted(onsets_s, onsets_s[0] + rng.uniform(2.5, 12)))
        phrase, end = opening(piece, count, end), end + count
        if turn > _SAME_KEY + _NEAR_KEY:
            key = int(rng.integers(12))
        elif turn > _SAME_KEY:
            key = rng.choice([one for one in near_keys(key) if one // 12 == phrase.keys[0] // 12])
        slowing = np.exp(rng.uniform(-0.2, 0.6))
        phrases.append(in_key(phrase, key).retimed(lambda times_s, by=slowing: times_s * by))  # type: ignore[misc]
        key = int(phrases[-1].keys[-1])
    return one_after_another(phrases, rng.uniform(2.0, NEW_SONG_SILENCE_S - 0.1, _PHRASES))
