"""The key network run on twelve rotations of each frame."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.models.errors import SidemanError
from sideman.models.jit import kernel
from sideman.models.listening.key.decision import DECISION, Decision, reopen, weigh
from sideman.models.listening.key.frames import FRAME_SIZE, Frames, key_probabilities, rotate
from sideman.models.listening.key.reading import NO_KEY
from sideman.models.music.keys import Key
from sideman.models.rnn.kernels.forward import Program, forward
from sideman.models.rnn.kernels.lanes import LANES, Floats, aligned_zeros
from sideman.models.rnn.network import Network

MODES = 2  # each rotation scores "major on this tonic" and "minor on this tonic"


class Tracked(NamedTuple):
    """One row for each frame."""

    keys: NDArray[np.int64]  # the index of the key to name
    probabilities: NDArray[np.float64]  # of every key
    is_news: NDArray[np.bool_]


def load_network(path: Path) -> Network:
    network = Network.load(path)
    if (network.topology.inputs, network.topology.outputs) != (FRAME_SIZE, MODES):
        raise SidemanError(f"{path} cannot track keys; make a network with `sideman train key`.")
    return network


class KeyTracker:
    def __init__(self, network: Network) -> None:
        self._program = network.new_program()
        self._state = network.new_state()
        self._lanes = aligned_zeros(1, FRAME_SIZE, LANES)
        self._scores = aligned_zeros(1, MODES, LANES)
        self._decision: Decision = np.zeros(1, DECISION)[0]
        self.restart()

    def restart(self, chosen: Key | None = None) -> None:
        """Forget what was heard. A chosen key stands until the music clearly leaves it."""
        self._state[:] = 0.0
        reopen(self._decision, chosen.index if chosen else NO_KEY)
        self._decision["told_key"] = self._decision["key"]

    def hear(self, frames: Frames) -> Tracked:
        count = len(frames)
        tracked = Tracked(np.empty(count, np.int64), np.empty((count, 24)), np.empty(count, bool))
        # Field by field, since numba takes microseconds to recognise a named tuple.
        _track(
            *self._program,
            self._state,
            self._lanes,
            self._scores,
            self._decision,
            frames,
            *tracked,
        )
        return tracked


@kernel
def _track(
    layers: Any,
    tiles: Any,
    taps: Any,
    weights: Floats,
    trace: Floats,
    state: Floats,
    lanes: Floats,
    scores: Floats,
    decision: Decision,
    frames: Any,
    keys: NDArray[np.int64],
    probabilities: NDArray[np.float64],
    is_news: NDArray[np.bool_],
) -> None:
    program = Program(layers, tiles, taps, weights, trace)
    for time in range(len(frames)):
        if frames[time].starts_song:
            state[:] = 0.0
            # A key that was set before the song's first note is meant for this song.
            reopen(decision, NO_KEY if decision.tones_heard.any() else decision.chosen_key)
        rotate(frames[time : time + 1], lanes, 0)
        forward(program, lanes, state, scores)
        key_probabilities(scores[0], 0, probabilities[time])
        is_news[time] = weigh(decision, frames[time], probabilities[time])
        keys[time] = decision.key
