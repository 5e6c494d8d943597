"""What the chord network hears when notes are struck, and what it answers.

A frame is ten twelve-tone vectors, then numbers that no transposition changes. The network runs
twelve times, each hearing another tone as C, and scores the chords that have that root.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import kernel
from sideman.models.music.chords import QUALITY_STEPS, Chord
from sideman.models.rnn.kernels.lanes import Floats

(
    STRUCK,
    STRUCK_LOW,  # the same, counted less the higher each lies above the bass
    TOP,  # the highest note struck
    HELD,
    PEDALLED,
    LOWEST,  # of the notes that sound
    BASS,  # the last low note, though it may have ended
    SCALE,  # the tones of the last quarter of a minute
    SOON,  # what came next when this passage was last played
    LATER,  # and what came after that
    TONE_INPUTS,
) = range(0, 132, 12)
(
    IS_SAME_STRIKE,  # more notes of the chord that the last frame began
    LOG_GAP,  # since the strike before
    GAP_RATIO,  # to the usual gap
    IS_AFTER_SILENCE,
    STRIKE_SIZE,
    STRIKE_SPAN,
    ACCENT,
    THICKNESS,  # how many keys are down
    IS_BASS,  # whether a new bass was struck
    HEIGHT,  # of the strike above the bass
    LOG_BASS_GAP,  # since the bass before
    BASS_GAP_RATIO,  # to the gap before that
    LIKENESS,  # to the most similar passage so far
    LOG_NEXT_GAP,  # to the next strike, in that passage
    FRAME_SIZE,
) = range(TONE_INPUTS, TONE_INPUTS + 15)

FRAME = np.dtype(
    [
        ("end_s", "f8"),
        ("settled_s", "f8"),  # when the whole of its strike will have been heard
        ("is_silence", "?"),  # if so, it has no values
        ("values", "f4", FRAME_SIZE),
    ],
    align=True,
)
Frames: TypeAlias = NDArray[np.void]  # of FRAME

QUALITIES = tuple(QUALITY_STEPS)
BASS_OUTPUT = len(QUALITIES)  # after a score for each quality comes "this tone is the bass"
OUTPUTS = BASS_OUTPUT + 1
CHORD_COUNT = 12 * len(QUALITIES)


def chord_index(chord: Chord) -> int:
    """Its place in an array of CHORD_COUNT, whatever its bass."""
    return 12 * QUALITIES.index(chord.quality) + chord.root


@kernel
def rotate(frames: Any, lanes: Floats, first_lane: int) -> None:
    """Fill twelve of `lanes[frame, input, lane]`: each hears the music with its own root as C."""
    twice_round = np.empty(24, np.float32)
    for time in range(len(frames)):
        values = frames[time].values
        for row in range(FRAME_SIZE):
            twelve = lanes[time, row, first_lane:]
            if row < TONE_INPUTS and row % 12 == 0:
                for tone in range(12):
                    twice_round[tone] = twice_round[12 + tone] = values[row + tone]
            for root in range(12):
                twelve[root] = twice_round[row % 12 + root] if row < TONE_INPUTS else values[row]


@kernel
def softmax_over_roots(scores: Floats, first_lane: int, probabilities: Floats) -> None:
    """One softmax over some rows of `scores[output, lane]`, on all twelve rotations."""
    highest, total = np.float32(-math.inf), np.float32(0)
    for row in range(len(scores)):
        for root in range(12):
            probabilities[12 * row + root] = score = scores[row, first_lane + root]
            highest = max(highest, score)
    for index in range(len(probabilities)):
        below = probabilities[index] - highest
        probabilities[index] = math.exp(below) if below > -12 else 0.0  # most are that unlikely
        total += probabilities[index]
    for index in range(len(probabilities)):
        probabilities[index] /= total
