"""Drawing one of a hypernetwork's candidates."""

from random import Random

import numpy as np

from sideman.models.hypernetwork.views import Floats

_UNLIKELY_NATS = 2.0  # below the best. A figure is heard over and over, so a freak one will not do


def draw(scores: Floats, rng: Random, boldness: float = 0.6) -> int:
    """At a `boldness` of 1, the likelier candidates come as often as they did in training."""
    below = scores - scores.max()
    likely = np.flatnonzero(below > -_UNLIKELY_NATS)
    return int(rng.choices(likely.tolist(), np.exp(below[likely] / boldness).tolist())[0])
