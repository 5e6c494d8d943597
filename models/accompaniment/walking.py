"""A walking bass: the hypernetwork that chooses each next note."""

from random import Random
from typing import NamedTuple

import numpy as np

from sideman.models.accompaniment.drawing import draw
from sideman.models.hypernetwork.library import Library, read_genome, tally
from sideman.models.hypernetwork.views import Values, Views, signed
from sideman.models.music.chords import Chord
from sideman.models.music.scales import Scale

WIDEST_STEP = 9
_STEPS = np.arange(-WIDEST_STEP, WIDEST_STEP + 1)
_REACH = 9  # semitones either side of the bass's usual pitch

VIEWS = Views()
VIEWS.context("beats-left", range(4))
VIEWS.context("step-1", signed(5))
VIEWS.context("degree-1", range(12))
VIEWS.option("step", signed(WIDEST_STEP))
VIEWS.option("degree", range(12))
VIEWS.option("in-chord", ("no", "yes"))
VIEWS.option("from-goal", range(12))

FOUNDERS = read_genome(
    VIEWS,
    """
0.2 step, step-1 step, beats-left degree, beats-left in-chord, beats-left from-goal
0.1 degree-1 step, beats-left degree-1 step, beats-left step from-goal
""",
)


class Footing(NamedTuple):
    """Where a walk has got to."""

    pitch: int
    step: int  # by which it got there
    chord: Chord
    goal: Chord | None  # at the next change or bar line, if that is known
    beats_left: int  # until then, counting this one


def see(footing: Footing) -> tuple[Values, Values]:
    pitch, step, chord, goal, beats_left = footing
    pitches = pitch + _STEPS
    in_chord = np.zeros(12, np.int64)
    in_chord[list(chord.pitch_classes)] = 1
    contexts = [min(beats_left, 4) - 1, min(max(step, -5), 5) + 5, (pitch - chord.root) % 12]
    options = [
        _STEPS + WIDEST_STEP,
        (pitches - chord.root) % 12,
        in_chord[pitches % 12],
        (pitches - (goal or chord).bass) % 12,
    ]
    return np.array([contexts], np.uint8), np.array([options], np.uint8)


def walk(library: Library, footing: Footing, scale: Scale, usual_pitch: float, rng: Random) -> int:
    """It reaches a known chord by a step or from its fifth, and only then leaves the scale."""
    scores = tally(library.layout, library.weights, *see(footing))[0]
    allowed = set(
        footing.chord.scale(scale) if footing.beats_left % 2 else footing.chord.pitch_classes
    )
    if footing.goal and footing.beats_left == 1:
        near = {(footing.goal.bass + step) % 12 for step in (-2, 2, 7)}
        allowed = allowed & near | {(footing.goal.bass + side) % 12 for side in (-1, 1)}
    pitches = (footing.pitch + _STEPS).tolist()
    scores -= [
        20 * (pitch % 12 not in allowed or pitch == footing.pitch)
        + max(abs(pitch - usual_pitch) - _REACH + 2, 0)
        for pitch in pitches
    ]
    return int(pitches[draw(scores, rng)])
