"""What the key network hears each eighth note, and its twelve rotations.

A frame is five twelve-tone vectors, then four numbers that no transposition changes. Nothing in it
depends on register or loudness, so a tune sounds the same to the network in every key.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import kernel
from sideman.models.rnn.kernels.lanes import Floats

SOUNDING = 0  # how long and how strongly each tone rang
STRUCK = 12  # how often it was struck
BASS = 24  # how long it was the lowest note, counted less the higher it lay above the recent bass
TOP = 36  # how long it was the highest key down
LATEST = 48  # the last tone struck, which keeps the order of quick notes
ON_BEAT = 60
LOG_LENGTH = 61  # octaves longer than an eighth at 120 beats a minute
THICKNESS = 62  # how many keys were down
SILENCE_BEFORE = 63
FRAME_SIZE = 64

FRAME = np.dtype([("end_s", "f8"), ("starts_song", "?"), ("values", "f4", FRAME_SIZE)], align=True)
Frames: TypeAlias = NDArray[np.void]  # of FRAME


@kernel
def rotate(frames: Any, lanes: Floats, first_lane: int) -> None:
    """Fill twelve of `lanes[frame, input, lane]`: each hears the music with its own tonic as C."""
    twice_round = np.empty(24, np.float32)
    for time in range(len(frames)):
        values = frames[time].values
        for vector in range(0, ON_BEAT, 12):
            for tone in range(12):
                twice_round[tone] = twice_round[12 + tone] = values[vector + tone]
            for degree in range(12):
                row = lanes[time, vector + degree, first_lane:]
                for tonic in range(12):
                    row[tonic] = twice_round[degree + tonic]
        for number in range(ON_BEAT, FRAME_SIZE):
            lanes[time, number, first_lane : first_lane + 12] = values[number]
