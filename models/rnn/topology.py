"""The shape of a recurrent network, as plain data.

Layers are updated in the order listed, and the last is the output. A layer reads this frame's
value of the input and of earlier layers, and the last frame's value of itself and later layers.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import msgspec

INPUT = "input"
OUTPUT = "output"
BIAS = "bias"  # a source of one node that is always 1, which every layer has

MAX_LAYERS = 256
MAX_NODES = 4096
MAX_WEIGHTS = 2_000_000

Kind = Literal["linear", "logistic", "plain", "leaky", "gated"]
"""With s and g weighted sums of the sources:

linear    h = s
logistic  h = sigmoid(4 s), the paper's quickly saturating node
plain     h = tanh(s)
leaky     h += sigmoid(b) (tanh(s) - h), where the bias b sets each node's time constant
gated     h += sigmoid(g) (tanh(s) - h)
"""
KINDS_WITH_MEMORY = ("leaky", "gated")


class Link(msgspec.Struct, frozen=True):
    """Node i reads the source's nodes i + shift, round a circle; with no shifts, all of them."""

    source: str
    shifts: tuple[int, ...] = ()


class Layer(msgspec.Struct, frozen=True):
    name: str
    size: int
    kind: Kind
    sources: tuple[str | Link, ...]

    @property
    def links(self) -> list[Link]:
        return [Link(source) if isinstance(source, str) else source for source in self.sources]


class Block(NamedTuple):
    """The weights of one link, which lie in the flat vector as a [fan_in, layer.size] matrix."""

    layer: Layer
    is_gate: bool
    link: Link
    fan_in: int
    span: slice


class Topology(msgspec.Struct, frozen=True):
    inputs: int
    layers: tuple[Layer, ...]

    def __post_init__(self) -> None:
        """Refuse any shape that would lead a kernel outside its arrays."""
        sizes = self.sizes
        if not 0 < len(self.layers) <= MAX_LAYERS or self.layers[-1].name != OUTPUT:
            raise ValueError(f"a network has 1 to {MAX_LAYERS} layers, the last named {OUTPUT}")
        if self.layers[-1].kind != "linear":
            raise ValueError("the output layer must be linear")
        if len(sizes) != len(self.layers) + 1 or BIAS in sizes:
            raise ValueError("each layer needs a name of its own")
        if min(sizes.values()) < 1 or sum(sizes.values()) > MAX_NODES:
            raise ValueError(f"a network has no empty layer and at most {MAX_NODES} nodes")
        for layer in self.layers:
            links = layer.links
            if len({link.source for link in links} & sizes.keys()) != len(links):
                raise ValueError(f"layer {layer.name} has an unknown or repeated source")
            for link in links:
                if len(set(link.shifts) & set(range(sizes[link.source]))) != len(link.shifts):
                    raise ValueError(f"layer {layer.name} has a repeated or out-of-range shift")
        if self.weight_count > MAX_WEIGHTS:
            raise ValueError(f"a network has at most {MAX_WEIGHTS} weights")

    @property
    def sizes(self) -> dict[str, int]:
        return {INPUT: self.inputs} | {layer.name: layer.size for layer in self.layers}

    @property
    def outputs(self) -> int:
        return self.layers[-1].size

    @property
    def hidden_nodes(self) -> int:
        return sum(layer.size for layer in self.layers[:-1])

    @property
    def weight_count(self) -> int:
        return sum(block.fan_in * block.layer.size for block in self.blocks())

    def blocks(self) -> Iterator[Block]:
        """The layout of the flat weight vector. Model files depend on this order."""
        sizes, start = self.sizes | {BIAS: 1}, 0
        for layer in self.layers:
            links = [Link(BIAS), *layer.links]
            gate_links = {"leaky": links[:1], "gated": links}.get(layer.kind, [])
            for is_gate, own in ((False, links), (True, gate_links)):
                for link in own:
                    fan_in = len(link.shifts) or sizes[link.source]
                    stop = start + fan_in * layer.size
                    yield Block(layer, is_gate, link, fan_in, slice(start, stop))
                    start = stop

    def pruned(self) -> "Topology":
        """Only the layers on a path from input to output, ordered so that a link is delayed only
        if it closes a cycle. With no such path, only the output's bias is left.
        """
        fed = self._fed_by_input()
        unvisited = {layer.name: layer for layer in self.layers}
        ordered = []

        def visit(layer: Layer) -> None:
            live = [
                (source, link.source)
                for source, link in zip(layer.sources, layer.links, strict=True)
                if link.source in fed
            ]
            for _, name in live:
                if name in unvisited:
                    visit(unvisited.pop(name))
            ordered.append(Layer(layer.name, layer.size, layer.kind, tuple(s for s, _ in live)))

        visit(unvisited.pop(OUTPUT))
        return Topology(self.inputs, tuple(ordered))

    def depths(self) -> dict[str, int]:
        """How many layers each is from the input, by the longest path within one frame."""
        depths = {INPUT: 0}
        for layer in self.layers:
            depths[layer.name] = 1 + max((depths.get(n.source, 0) for n in layer.links), default=0)
        return depths

    def readers(self) -> dict[str, list[str]]:
        """The layers that read each source."""
        readers: dict[str, list[str]] = {name: [] for name in self.sizes}
        for layer in self.layers:
            for link in layer.links:
                readers[link.source].append(layer.name)
        return readers

    def _fed_by_input(self) -> set[str]:
        return {INPUT, *downstream(self.readers(), INPUT)}


def downstream(readers: dict[str, list[str]], source: str) -> dict[str, int]:
    """Every layer that a signal from `source` can reach, with the fewest links that it takes."""
    reached: dict[str, int] = {}
    frontier = [(source, 0)]
    for name, links in frontier:
        for reader in readers[name]:
            if reader not in reached:
                reached[reader] = links + 1
                frontier.append((reader, links + 1))
    return reached
