"""Which notes belong to a key, and which a phrase can rest on."""

import numpy as np
from numpy.typing import NDArray

from sideman.models.hypernetwork.views import Integers
from sideman.models.music.keys import KEYS, Key


def _members(key: Key) -> list[bool]:
    leading_note = (key.tonic - 1) % 12  # minor keys use it, though their signatures lack it
    return [tone in key.scale or tone == leading_note for tone in range(12)]


# [key index, pitch class]. The last rows are for no key, whose index is -1.
IN_KEY = np.array([*map(_members, KEYS), [True] * 12])
STABLE = np.array([*([tone in key.scale[:5:2] for tone in range(12)] for key in KEYS), [True] * 12])


def in_key(pitches: Integers, keys: Integers | int) -> NDArray[np.bool_]:
    return np.asarray(IN_KEY[keys, pitches % 12])
