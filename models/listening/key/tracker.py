"""The key network run on twelve rotations of each frame."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.models.errors import SidemanError
from sideman.models.jit import kernel
from sideman.models.listening.key.decision import DECISION, Decision, reopen, weigh
from sideman.models.listening.key.frames import FRAME_SIZE, Frames, rotate
from sideman.models.listening.key.growing import grown
from sideman.models.listening.key.outputs import HISTORY, OUTPUTS, History, key_odds
from sideman.models.listening.key.reading import NO_KEY
from sideman.models.music.scales import Scale
from sideman.models.rnn.kernels.forward import Program, forward
from sideman.models.rnn.kernels.lanes import LANES, Floats, aligned_zeros
from sideman.models.rnn.network import Network

_FIRST_OUTPUTS = 2  # format 1 scores only major and minor


class Tracked(NamedTuple):
    """One row for each frame."""

    scales: NDArray[np.int64]  # the index of the scale to name, or NO_KEY
    probabilities: NDArray[np.float64]  # of every key
    is_news: NDArray[np.bool_]


def load_network(path: Path) -> Network:
    network = Network.load(path)
    inputs, outputs = network.topology.inputs, network.topology.outputs
    if inputs != FRAME_SIZE or outputs not in (_FIRST_OUTPUTS, OUTPUTS):
        raise SidemanError(f"{path} cannot track keys; make a network with `sideman train key`.")
    return network if outputs == OUTPUTS else grown(network)


class KeyTracker:
    def __init__(self, network: Network) -> None:
        self._program = network.new_program()
        self._state = network.new_state()
        self._lanes = aligned_zeros(1, FRAME_SIZE, LANES)
        self._scores = aligned_zeros(1, OUTPUTS, LANES)
        self._history: History = np.zeros(1, HISTORY)[0]
        self._decision: Decision = np.zeros(1, DECISION)[0]
        self.restart()

    def restart(self, chosen: Scale | None = None) -> None:
        """Forget what was heard. A chosen scale stands until the music clearly leaves it."""
        self._state[:] = self._history["frames"] = 0.0
        reopen(self._decision, chosen.index if chosen else NO_KEY)
        self._decision["told_scale"] = self._decision["scale"]

    def hear(self, frames: Frames) -> Tracked:
        count = len(frames)
        tracked = Tracked(np.empty(count, np.int64), np.empty((count, 24)), np.empty(count, bool))
        # Field by field, since numba takes microseconds to recognise a named tuple.
        _track(
            *self._program,
            self._state,
            self._lanes,
            self._scores,
            self._history,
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
    history: History,
    decision: Decision,
    frames: Any,
    scales: NDArray[np.int64],
    probabilities: NDArray[np.float64],
    is_news: NDArray[np.bool_],
) -> None:
    program = Program(layers, tiles, taps, weights, trace)
    for time in range(len(frames)):
        if frames[time].starts_song:
            state[:] = history.frames = 0.0
            # A key that was set before the song's first note is meant for this song.
            reopen(decision, NO_KEY if decision.tones_heard.any() else decision.chosen_scale)
        rotate(frames[time : time + 1], lanes, 0)
        forward(program, lanes, state, scores)
        key_odds(scores[0], 0, frames[time], history, probabilities[time])
        is_news[time] = weigh(decision, frames[time], scores[0], probabilities[time])
        scales[time] = decision.scale
