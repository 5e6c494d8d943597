"""Several trained networks side by side, as one network that averages their outputs."""

from collections.abc import Sequence

import numpy as np

from sideman.models.rnn.network import Network
from sideman.models.rnn.topology import INPUT, OUTPUT, Layer, Link, Topology


def committee(members: Sequence[Network]) -> Network:
    """Each member keeps its own output layer, since its hidden layers may read it."""
    if len(members) == 1:
        return members[0]
    layers = [
        _renamed(layer, seat)
        for seat, member in enumerate(members)
        for layer in member.topology.layers
    ]
    first = members[0].topology
    votes = tuple(Link(_seated(OUTPUT, seat), shifts=(0,)) for seat in range(len(members)))
    topology = Topology(first.inputs, (*layers, Layer(OUTPUT, first.outputs, "linear", votes)))
    no_bias, mean = np.zeros(first.outputs), np.full(first.outputs * len(members), 1 / len(members))
    weights = [member.weights for member in members]
    return Network(topology, np.concatenate((*weights, no_bias, mean), dtype=np.float32))


def _renamed(layer: Layer, seat: int) -> Layer:
    links = tuple(Link(_seated(link.source, seat), link.shifts) for link in layer.links)
    return Layer(_seated(layer.name, seat), layer.size, layer.kind, links)


def _seated(name: str, seat: int) -> str:
    return name if name == INPUT else f"{name} {seat + 1}"
