"""GENDALC's genome: numbers from 0 to 1 that share out hidden nodes and wire up their layers."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from sideman.models.rnn.topology import (
    INPUT,
    MAX_LAYERS,
    OUTPUT,
    Kind,
    Layer,
    Topology,
    downstream,
)

Genome: TypeAlias = NDArray[np.float64]
Option = TypeVar("Option")


class Decoder(msgspec.Struct, frozen=True, kw_only=True):
    """How a genome is read. The defaults are the paper's: 90 genes.

    A genome is several runs of one gene for each layer: worths, "takes its input from", "sends its
    output to", then "reads itself" if `self_links`, then the kind if there is a choice.
    """

    inputs: int = 12
    outputs: int = 1
    nodes: Annotated[int, msgspec.Meta(ge=1, le=512)] = 75
    layers: Annotated[int, msgspec.Meta(ge=1, lt=MAX_LAYERS)] = 30
    kinds: Annotated[tuple[Kind, ...], msgspec.Meta(min_length=1)] = ("logistic",)
    self_links: bool = False
    # Wire a stranded layer to the input or output, where the paper leaves it unused. A small
    # population cannot afford the majority of genomes that have no path from one to the other.
    use_every_layer: bool = False

    @property
    def gene_count(self) -> int:
        return self.layers * (3 + self.self_links + (len(self.kinds) > 1))

    def decode(self, genome: Genome) -> Topology:
        """The pruned topology. A layer is named by its place in the genome."""
        worths, takes, sends, *extras = genome.reshape(-1, self.layers)
        names = [f"h{layer + 1}" for layer in range(self.layers)]
        ranked = [names[layer] for layer in np.argsort(-worths, kind="stable")]
        givers, takers = [INPUT, INPUT, *ranked, OUTPUT], [None, *ranked, OUTPUT]
        links: list[tuple[str, str | None]] = [*zip(_pick(givers, takes), names, strict=True)]
        links += zip(names, _pick(takers, sends), strict=True)
        if self.self_links:
            links += [(name, name) for name, on in zip(names, extras[0] >= 0.5, strict=True) if on]

        shares = zip(names, share_nodes(worths, self.nodes).tolist(), strict=True)
        sizes = {name: size for name, size in shares if size} | {OUTPUT: self.outputs}
        readers: dict[str, list[str]] = {name: [] for name in (INPUT, *sizes)}
        for source, target in links:
            if source in readers and target in sizes:
                readers[source].append(target)
        if self.use_every_layer:
            _connect_stranded(readers, [name for name in ranked if name in sizes])

        choices = extras[-1] * len(self.kinds) if len(self.kinds) > 1 else np.zeros(self.layers)
        kinds = {name: self.kinds[int(choice)] for name, choice in zip(names, choices, strict=True)}
        sources: dict[str, dict[str, None]] = {name: {} for name in sizes}
        for source, targets in readers.items():
            for target in targets:
                sources[target][source] = None
        layers = (
            Layer(name, size, kinds.get(name, "linear"), tuple(sources[name]))
            for name, size in sizes.items()
        )
        return Topology(self.inputs, tuple(layers)).pruned()


def share_nodes(worths: Genome, nodes: int) -> NDArray[np.int64]:
    """Sizes in proportion to worth. Nodes left over go to the largest remainders."""
    sizes, remainders = np.divmod(worths * nodes / worths.sum(), 1)
    sizes[np.argsort(-remainders, kind="stable")[: nodes - int(sizes.sum())]] += 1
    return np.asarray(sizes, np.int64)


def _pick(options: Sequence[Option], genes: Genome) -> list[Option]:
    return [options[round(gene * (len(options) - 1))] for gene in genes.tolist()]


def _connect_stranded(readers: dict[str, list[str]], hidden: list[str]) -> None:
    for name in hidden:
        if name not in downstream(readers, INPUT):
            readers[INPUT].append(name)
    for name in reversed(hidden):
        if OUTPUT not in downstream(readers, name):
            readers[name].append(OUTPUT)
