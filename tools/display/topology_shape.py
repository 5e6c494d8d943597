"""The paper's section 7.2: a topology's paths from input to output, and its recurrent mesh."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import msgspec

from sideman.models.rnn.topology import INPUT, OUTPUT, Topology, downstream

_MAX_WALKS = 200_000  # a densely linked network has more paths than can be listed


class Mesh(msgspec.Struct, frozen=True):
    """Layers that can all reach each other."""

    layers: list[str]
    shortest_loop: int  # in links, as are the next two
    from_input: int
    to_output: int


class Shape(msgspec.Struct, frozen=True):
    hidden_layers: int
    hidden_nodes: int
    weights: int
    paths: dict[int, int]  # how many cross each number of hidden layers, none of them twice
    all_paths_counted: bool
    meshes: list[Mesh]


def shape_of(topology: Topology) -> Shape:
    """The shape of the part that lies between input and output."""
    topology = topology.pruned()
    readers = topology.readers()
    walks = list(islice(_walks(readers, [INPUT]), _MAX_WALKS))
    paths = Counter(links - 1 for end, links in walks if end == OUTPUT)
    return Shape(
        len(topology.layers) - 1,
        topology.hidden_nodes,
        topology.weight_count,
        dict(sorted(paths.items())),
        len(walks) < _MAX_WALKS,
        _meshes(readers),
    )


def _walks(readers: dict[str, list[str]], walked: list[str]) -> Iterator[tuple[str, int]]:
    """The end and length of every way to go on without meeting a layer again."""
    for name in readers[walked[-1]]:
        if name not in walked:
            yield name, len(walked)
            if name != OUTPUT:
                yield from _walks(readers, [*walked, name])


def _meshes(readers: dict[str, list[str]]) -> list[Mesh]:
    links = {name: downstream(readers, name) for name in readers}
    groups = {
        tuple(other for other in readers if other in links[name] and name in links[other])
        for name in readers
    }
    return [
        Mesh(
            list(group),
            min(links[name][name] for name in group),
            min(links[INPUT][name] for name in group),
            0 if OUTPUT in group else min(links[name][OUTPUT] for name in group),
        )
        for group in sorted(filter(None, groups), key=lambda group: (-len(group), group))
    ]
