"""The training of `full_batch`, written for JAX and PyTorch as their own users would tune it.

Layers that can be updated at the same moment are merged into one stage, with one matrix product.
The inputs' share of every sum is computed for all frames before the loop over time, and Adam runs
on one flat vector. In JAX, all the epochs are a single compiled call.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.rnn.kernels.forward import LOGISTIC_GAIN
from sideman.models.rnn.kernels.lanes import Floats
from sideman.models.rnn.learner import ADAM_DECAYS, ADAM_EPSILON
from sideman.models.rnn.network import Network
from sideman.models.rnn.topology import BIAS, INPUT, KINDS_WITH_MEMORY, Topology
from sideman.tools.training.full_batch import LEARNING_RATE, MAX_GRADIENT_NORM, FullBatch

Trainer: TypeAlias = Callable[[], Floats]  # returns the trained weights
Picks: TypeAlias = NDArray[np.int64]  # a matrix as indices into the weights; -1 is a zero


class _Library(NamedTuple):
    product: Callable[..., Any]
    concatenate: Callable[..., Any]
    sigmoid: Callable[..., Any]
    tanh: Callable[..., Any]


class Stage(NamedTuple):
    kind: str
    size: int
    reads: list[tuple[int, bool]]  # each stage that it reads, and whether a frame late
    from_stages: Picks
    from_inputs: Picks
    bias: Picks


def stages_of(topology: Topology, merged: bool) -> list[Stage]:
    """The stages of a network whose links are all dense."""
    groups: dict[tuple[int, str], list[str]] = {}
    places, sizes, depths = {}, topology.sizes, topology.depths()
    for position, layer in enumerate(topology.layers):
        alone = not merged or layer is topology.layers[-1]
        depth = position + 1 if alone else depths[layer.name]
        groups.setdefault((depth, layer.kind), []).append(layer.name)
    ordered = sorted(groups.items())
    widths = [sum(sizes[name] for name in names) for _, names in ordered]
    for stage, (_, names) in enumerate(ordered):
        for index, name in enumerate(names):
            places[name] = stage, sum(sizes[before] for before in names[:index])

    stages, order = [], list(sizes)
    for width, ((_, kind), names) in zip(widths, ordered, strict=True):
        columns = width * (2 if kind in KINDS_WITH_MEMORY else 1)
        fixed = {INPUT: np.full((topology.inputs, columns), -1), BIAS: np.full((1, columns), -1)}
        read: dict[tuple[int, bool], Picks] = {}
        for layer, is_gate, link, fan_in, span in topology.blocks():
            if layer.name not in names:
                continue
            if link.source in fixed:
                matrix, row = fixed[link.source], 0
            else:
                source, row = places[link.source]
                late = order.index(link.source) >= order.index(layer.name)
                matrix = read.setdefault((source, late), np.full((widths[source], columns), -1))
            column = places[layer.name][1] + width * is_gate
            picks = np.arange(span.start, span.stop).reshape(fan_in, -1)
            matrix[row : row + fan_in, column : column + layer.size] = picks
        stacked = np.concatenate([np.empty((0, columns), np.int64), *read.values()])
        stacked = stacked[:, :width] if kind == "leaky" else stacked
        stages.append(Stage(kind, width, list(read), stacked, fixed[INPUT], fixed[BIAS]))
    return stages


def jax_trainer(network: Network, batch: FullBatch, epochs: int, small: bool) -> Trainer:
    """If `small`, layers stay apart and products are written as sums, which XLA can fuse."""
    import jax
    from jax import numpy as jnp

    def fusible_product(matrix: Any, x: Any) -> Any:
        return (matrix[:, :, None] * x).sum(axis=1)

    product = fusible_product if small else jnp.matmul
    library = _Library(product, jnp.concatenate, jax.nn.sigmoid, jnp.tanh)
    stages = stages_of(network.topology, merged=not small)
    inputs, targets, shares = (jnp.asarray(array) for array in batch[:3])

    def loss(weights: Any) -> Any:
        matrices, drives = _prepare(stages, jnp.append(weights, 0), inputs)

        def frame(before: Any, drive: Any) -> tuple[Any, Any]:
            now = _frame(library, stages, matrices, drive, before)
            return now, now[-1]

        silence = [jnp.zeros((stage.size, inputs.shape[2])) for stage in stages]
        _, outputs = jax.lax.scan(frame, silence, drives)
        return (shares * (outputs - targets) ** 2).sum()

    def epoch(step: Any, carried: Any) -> Any:
        weights, mean, square = carried
        gradient, (decay, square_decay) = jax.grad(loss)(weights), ADAM_DECAYS
        gradient *= MAX_GRADIENT_NORM / jnp.maximum(jnp.linalg.norm(gradient), MAX_GRADIENT_NORM)
        mean = decay * mean + (1 - decay) * gradient
        square = square_decay * square + (1 - square_decay) * gradient**2
        spread = jnp.sqrt(square / (1 - square_decay**step)) + ADAM_EPSILON
        return weights - LEARNING_RATE * mean / (1 - decay**step) / spread, mean, square

    fit = jax.jit(
        lambda w: jax.lax.fori_loop(1, epochs + 1, epoch, (w, 0 * w, 0 * w))[0],
    )
    return lambda: np.asarray(fit(network.weights))


def torch_trainer(network: Network, batch: FullBatch, epochs: int) -> Trainer:
    import torch

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    library = _Library(torch.mm, torch.cat, torch.sigmoid, torch.tanh)
    stages = stages_of(network.topology, merged=True)
    inputs, targets, shares = map(torch.from_numpy, batch[:3])

    def fit() -> Floats:
        weights = torch.tensor(network.weights, requires_grad=True)
        adam = torch.optim.Adam([weights], LEARNING_RATE, ADAM_DECAYS, ADAM_EPSILON, fused=True)
        for _ in range(epochs):
            matrices, drives = _prepare(stages, torch.cat([weights, torch.zeros(1)]), inputs)
            by_frame = [d.unbind() if d is not None else [None] * len(inputs) for d in drives]
            now, outputs = [torch.zeros(stage.size, inputs.shape[2]) for stage in stages], []
            for drive in zip(*by_frame, strict=True):
                now = _frame(library, stages, matrices, drive, now)
                outputs.append(now[-1])
            adam.zero_grad()
            (shares * (torch.stack(outputs) - targets) ** 2).sum().backward()
            torch.nn.utils.clip_grad_norm_(weights, MAX_GRADIENT_NORM)
            adam.step()
        return np.asarray(weights.detach())

    return fit


def _prepare(stages: list[Stage], weights: Any, inputs: Any) -> tuple[list[Any], list[Any]]:
    """Each stage's matrix and bias, and what the inputs add to its sums in every frame."""
    matrices = [(weights[stage.from_stages.T], weights[stage.bias.T]) for stage in stages]
    drives = [
        weights[stage.from_inputs[:, : stage.from_stages.shape[1]].T] @ inputs
        if stage.from_inputs.max() >= 0
        else None
        for stage in stages
    ]
    return matrices, drives


def _frame(
    library: _Library, stages: list[Stage], matrices: Any, drives: Any, before: Any
) -> list[Any]:
    now: list[Any] = []
    for stage, (matrix, bias), drive, old in zip(stages, matrices, drives, before, strict=True):
        sums = bias[: stage.size] if stage.kind == "leaky" else bias
        sums = sums if drive is None else sums + drive
        if read := [(before if late else now)[source] for source, late in stage.reads]:
            sums = sums + library.product(
                matrix, library.concatenate(read) if len(read) > 1 else read[0]
            )
        if stage.kind in KINDS_WITH_MEMORY:
            gate = library.sigmoid((bias if stage.kind == "leaky" else sums)[stage.size :])
            now.append(old + gate * (library.tanh(sums[: stage.size]) - old))
        elif stage.kind == "logistic":
            now.append(library.sigmoid(LOGISTIC_GAIN * sums))
        else:
            now.append(library.tanh(sums) if stage.kind == "plain" else sums)
    return now
