"""Whether a confidence is honest: of the answers given with it, as many should be right."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_BINS = 10


def overconfidence(confidences: NDArray[np.float64], is_right: ArrayLike) -> NDArray[np.float64]:
    """Each confidence bin's share of the answers, times its confidence less its accuracy."""
    bins = np.minimum(confidences * _BINS, _BINS - 1).astype(int)
    return np.bincount(bins, confidences - np.asarray(is_right), _BINS) / max(len(bins), 1)
