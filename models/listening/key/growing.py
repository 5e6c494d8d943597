"""Giving a trained key network more outputs or layers, without changing what it says."""

from collections.abc import Sequence

import numpy as np

from sideman.models.listening.key.outputs import OUTPUTS
from sideman.models.rnn.network import Network
from sideman.models.rnn.topology import OUTPUT, Layer, Link, Topology


def grown(network: Network, added: Sequence[Layer] = (), seed: int = 0) -> Network:
    """A new output layer passes the old one on, and reads every hidden layer with weights of 0.

    Raises ValueError if the added layers do not fit.
    """
    old = network.topology
    name = next(name for n in range(len(old.layers) + 1) if (name := f"keys {n}") not in old.sizes)

    def renamed(source: str) -> str:
        return name if source == OUTPUT else source

    kept = [
        Layer(
            renamed(layer.name),
            layer.size,
            layer.kind,
            tuple(Link(renamed(link.source), link.shifts) for link in layer.links),
        )
        for layer in old.layers
    ]
    hidden = [layer.name for layer in (*kept, *added) if layer.kind != "linear"]
    output = Layer(OUTPUT, OUTPUTS, "linear", (Link(name, shifts=(0,)), *hidden))
    topology = Topology(old.inputs, (*kept, *added, output))
    weights = Network.random(topology, np.random.default_rng(seed)).weights
    weights[: old.weight_count] = network.weights
    bias, passed, *_ = (block.span for block in topology.blocks() if block.layer is output)
    weights[bias.start :] = 0.0
    weights[passed][: old.outputs] = 1.0
    return Network(topology, weights)
