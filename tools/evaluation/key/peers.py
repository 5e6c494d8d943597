"""The classical key finders that the network is measured against.

Each correlates duration-weighted pitch classes with a major and a minor profile in every key. The
profiles are the five that music21 offers.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from sideman.models.jit import kernel
from sideman.models.listening.key.reading import NO_KEY
from sideman.tools.corpus.labelled import Labelled
from sideman.tools.evaluation.key.scores import SAMPLE_S, Guesses, sample_times_s

MUSIC21_DEFAULT = "Aarden-Essen, all history"

_PROFILES = {
    "Krumhansl-Kessler": (
        (6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88),
        (6.33, 2.68, 3.52, 5.38, 2.6, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17),
    ),
    "Aarden-Essen": (
        (17.766, 0.146, 14.927, 0.160, 19.805, 11.359, 0.291, 22.062, 0.146, 8.155, 0.233, 4.951),
        (18.265, 0.738, 14.050, 16.860, 0.702, 14.436, 0.702, 18.616, 4.566, 1.932, 7.376, 1.756),
    ),
    "Sapp": ((2, 0, 1, 0, 1, 1, 0, 2, 0, 1, 0, 1), (2, 0, 1, 1, 0, 1, 0, 2, 1, 0, 0.5, 0.5)),
    "Bellman-Budge": (
        (16.8, 0.86, 12.95, 1.41, 13.49, 11.93, 1.25, 20.28, 1.8, 8.04, 0.62, 10.57),
        (18.16, 0.69, 12.99, 13.34, 1.07, 11.15, 1.38, 21.07, 7.49, 1.53, 0.92, 10.21),
    ),
    "Temperley": (
        (0.748, 0.06, 0.488, 0.082, 0.67, 0.46, 0.096, 0.715, 0.104, 0.366, 0.057, 0.4),
        (0.712, 0.084, 0.474, 0.618, 0.049, 0.46, 0.105, 0.747, 0.404, 0.067, 0.133, 0.33),
    ),
}
_MEMORIES_S = {"all history": np.inf} | {f"fading over {s} s": s for s in (8, 16, 32, 64)}
_HMM_STAY = 0.9995  # from one sample to the next: a change of key every eight minutes
_HMM_SHARPNESS = 0.6  # nats for each unit of a sample's correlation


def peer_guesses(piece: Labelled) -> Iterator[tuple[str, Guesses]]:
    """Each profile with each memory, and as the forward filter of a 24-state Markov model."""
    sounded_s = _sounded_s(piece)
    has_heard = sounded_s.any(axis=1).cumsum() > 0
    centred = sounded_s - sounded_s.mean(axis=1, keepdims=True)
    for name, profiles in _PROFILES.items():
        templates = np.array([np.roll(one, tonic) for one in profiles for tonic in range(12)])
        # Fading is linear and a common scale moves no maximum, so covariances can be faded.
        covariances = centred @ _unit(templates - templates.mean(axis=1, keepdims=True)).T
        for memory, memory_s in _MEMORIES_S.items():
            keys = _faded(covariances, np.exp(-SAMPLE_S / memory_s)).argmax(axis=1)
            yield f"{name}, {memory}", Guesses(np.where(has_heard, keys, NO_KEY))
        correlations = covariances / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9)
        keys = _filtered(np.exp(_HMM_SHARPNESS * correlations)).argmax(axis=1)
        yield f"{name}, Markov model", Guesses(np.where(has_heard, keys, NO_KEY))


def _sounded_s(piece: Labelled) -> NDArray[np.float64]:
    """How long each pitch class sounded between each sample and the one before."""
    notes, count = piece.notes, len(sample_times_s(piece))
    change = np.zeros((count + 3, 12))
    for edge, sign in (("onset_s", 1), ("release_s", -1)):
        sample, early = np.divmod((notes[edge] - piece.start_s) / SAMPLE_S, 1)
        np.add.at(change, (sample.astype(int) + 1, notes["pitch"] % 12), sign * (1 - early))
        np.add.at(change, (sample.astype(int) + 2, notes["pitch"] % 12), sign * early)
    return np.asarray(change.cumsum(axis=0)[:count] * SAMPLE_S).round(9)


def _unit(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


@kernel
def _faded(values: NDArray[np.float64], kept: float) -> NDArray[np.float64]:
    faded = values.copy()
    for time in range(1, len(faded)):
        for key in range(24):
            faded[time, key] += kept * faded[time - 1, key]
    return faded


@kernel
def _filtered(likelihoods: NDArray[np.float64]) -> NDArray[np.float64]:
    beliefs = likelihoods.copy()
    for time in range(1, len(beliefs)):
        total = beliefs[time - 1].sum()
        for key in range(24):
            beliefs[time, key] *= _HMM_STAY * beliefs[time - 1, key] / total + (1 - _HMM_STAY) / 24
    return beliefs
