"""Training speed, beside JAX and PyTorch and against the core's arithmetic limit."""

import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from sideman.models.jit import inlined, kernel
from sideman.models.rnn.evolution import seeded_network
from sideman.models.rnn.kernels.lanes import LANES, Floats, Lanes, aligned_zeros, load, store
from sideman.models.rnn.network import Network
from sideman.models.rnn.topology import BIAS, INPUT, Topology
from sideman.realtime.config.toml_file import read_toml
from sideman.tools.bench.table import Size, Table, timings_s
from sideman.tools.bench.training_peers import Trainer, jax_trainer, torch_trainer
from sideman.tools.display.console import progress
from sideman.tools.training.full_batch import FullBatch, train
from sideman.trained.key_network import key_network

_NETWORKS_FILE = Path(__file__).with_name("training_networks.toml")
_PAPER_BATCH, _TRACKER_BATCH = (70, 16), (256, 48)  # frames, lanes
_CHAINS = 12

# XLA reads its flags once in a process. By default it runs each small step of a scan as a task of
# its own; compiling whole loops is several times as fast, unless the matrices are large.
_XLA_FLAGS = "--xla_cpu_multi_thread_eigen=false --xla_cpu_prefer_vector_width=512"
_WHOLE_LOOP_FLAGS = (
    f"{_XLA_FLAGS} --xla_cpu_experimental_ynn_fusion_type="
    " --xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=100000000"
)


class _Networks(msgspec.Struct):
    networks: dict[str, Topology]


class _Case(NamedTuple):
    name: str
    network: Network
    frames: int
    lanes: int
    epochs: int  # in one of Sideman's timed runs


class _Peer(NamedTuple):
    package: str
    trainer: Callable[[Network, FullBatch, int], Trainer]
    epochs_divisor: int  # its timed runs are this many times shorter
    xla_flags: str = ""


_PEERS = (
    _Peer("jax", partial(jax_trainer, small=False), 10, _XLA_FLAGS),
    _Peer("jax", partial(jax_trainer, small=False), 10, _WHOLE_LOOP_FLAGS),
    _Peer("jax", partial(jax_trainer, small=True), 10, _WHOLE_LOOP_FLAGS),
    _Peer("torch", torch_trainer, 250),
)


def measure(size: Size) -> list[Table]:
    cases, repeats = _cases(size), size.pick(1, 3, 7)
    peers = [peer for peer in _PEERS if find_spec(peer.package)]
    peers_s: dict[str, list[float]] = {}
    with progress("Timing training", len(peers)) as advance:
        for peer in peers:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                taken_s = process.submit(_peer_epochs_s, peer, cases, repeats).result()
            peers_s[peer.package] = list(map(min, taken_s, peers_s.get(peer.package, taken_s)))
            advance()

    peak = _peak_multiply_adds_per_s()
    rows: list[list[str | float | None]] = []
    for index, case in enumerate(cases):
        run = partial(train, case.network, _batch(case), case.epochs)
        own_s = float(timings_s(run, repeats).min()) / case.epochs
        row: list[str | float | None] = [case.name, len(case.network.weights), 1e6 * own_s]
        for package in ("jax", "torch"):
            peer_s = peers_s[package][index] if package in peers_s else None
            row += [peer_s and 1e6 * peer_s, peer_s and peer_s / own_s]
        rows.append([*row, 100 * _multiply_adds(case) / peak / own_s])
    method = (
        "One epoch (forward, backward, Adam) in float32 on one core, best of "
        f"{repeats} runs, compile time left out: {_PAPER_BATCH[1]} sequences of {_PAPER_BATCH[0]} "
        f"frames, or {_TRACKER_BATCH[1]} of {_TRACKER_BATCH[0]} for the shipped network. The peers "
        "train the same pruned network on the same data, and must reach the same weights. JAX uses "
        "jit and scan, and is the best of three tunings of its compiler and matrices. The limit "
        f"counts only the weights' multiply-adds, at the {2 * peak / 1e9:.0f} GFLOP/s seen here."
    )
    columns = ["Network", "Weights", "Sideman (µs)", "JAX (µs)", "JAX / Sideman", "PyTorch (µs)"]
    return [Table("Training", method, [*columns, "PyTorch / Sideman", "Of the limit (%)"], rows)]


def _cases(size: Size) -> list[_Case]:
    *evolved, dense = read_toml(_NETWORKS_FILE, _Networks).networks.items()
    topologies = [*evolved[: size.pick(1, 1, None)], dense]
    small_epochs, shipped_epochs = size.pick((2, 2), (500, 20), (500, 20))
    shipped = seeded_network(_dense(key_network().topology), 0)
    return [
        *(
            _Case(name, seeded_network(shape, 0), *_PAPER_BATCH, small_epochs)
            for name, shape in topologies
        ),
        _Case("Shipped", shipped, *_TRACKER_BATCH, shipped_epochs),
    ]


def _dense(topology: Topology) -> Topology:
    """The peers have no sparse links, such as those that average a committee."""
    layers = (
        replace(layer, sources=tuple(link.source for link in layer.links))
        for layer in topology.layers
    )
    return replace(topology, layers=tuple(layers))


def _batch(case: _Case) -> FullBatch:
    """Random one-hot frames, and a target of 0 or 1 for each sequence."""
    rng, topology = np.random.default_rng(0), case.network.topology
    inputs = aligned_zeros(case.frames, topology.inputs, case.lanes)
    np.put_along_axis(inputs, rng.integers(topology.inputs, size=inputs[:, :1].shape), 1, axis=1)
    targets = aligned_zeros(case.frames, topology.outputs, case.lanes)
    targets[:] = rng.integers(2, size=targets.shape[1:])
    return FullBatch(
        inputs, targets, np.full_like(targets, 1 / targets.size), aligned_zeros(case.lanes)
    )


def _peer_epochs_s(peer: _Peer, cases: list[_Case], repeats: int) -> list[float]:
    """Runs in a new process."""
    os.environ.update(XLA_FLAGS=peer.xla_flags, JAX_PLATFORMS="cpu")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    taken_s = []
    for case in cases:
        batch, epochs = _batch(case), max(case.epochs // peer.epochs_divisor, 2)
        fit = peer.trainer(case.network, batch, epochs)
        expected = train(case.network, batch, epochs).weights
        moved = np.linalg.norm(expected - case.network.weights)
        if not np.linalg.norm(fit() - expected) < 0.1 * moved:
            raise RuntimeError(f"{peer.package} did not do the same work on {case.name}")
        taken_s.append(float(timings_s(fit, repeats).min()) / epochs)
    return taken_s


def _multiply_adds(case: _Case) -> int:
    """Each weight is used going forward, for its gradient, and to pass error to a hidden node."""
    per_frame = sum(
        block.fan_in * block.layer.size * (2 if block.link.source in (INPUT, BIAS) else 3)
        for block in case.network.topology.blocks()
    )
    return per_frame * case.frames * case.lanes


def _peak_multiply_adds_per_s() -> float:
    rounds, vectors = 200_000, np.ones((_CHAINS + 1) * LANES, np.float32)
    taken_s = timings_s(partial(_multiply_and_add, vectors, rounds), 30)
    return rounds * _CHAINS * LANES / float(taken_s.min())


@kernel
def _multiply_and_add(vectors: Floats, rounds: int) -> None:
    """Independent chains of nothing but multiply-adds, all in registers."""
    a, b, c, d = _four(vectors, 0)
    e, f, g, h = _four(vectors, 4)
    i, j, k, m = _four(vectors, 8)
    x = load(vectors, _CHAINS * LANES)
    for _ in range(rounds):
        a, b, c, d = a * x + 0.5, b * x + 0.5, c * x + 0.5, d * x + 0.5
        e, f, g, h = e * x + 0.5, f * x + 0.5, g * x + 0.5, h * x + 0.5
        i, j, k, m = i * x + 0.5, j * x + 0.5, k * x + 0.5, m * x + 0.5
    store(vectors, 0, 0.0 * (a + b + c + d + e + f + g + h + i + j + k + m))


@inlined
def _four(vectors: Floats, first: int) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    at = first * LANES
    return (
        load(vectors, at),
        load(vectors, at + LANES),
        load(vectors, at + 2 * LANES),
        load(vectors, at + 3 * LANES),
    )
