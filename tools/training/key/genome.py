"""A key network's genome: GENDALC's genes for the topology, then genes for how it learns."""

import math
from typing import Annotated

import msgspec
import numpy as np

from sideman.models.listening.key.frames import ON_BEAT
from sideman.models.rnn.genome import Decoder, Genome
from sideman.models.rnn.network import Network
from sideman.models.rnn.topology import BIAS, INPUT, Layer, Topology

_VECTORS = ON_BEAT // 12
_TRAIT_GENES = 4 + _VECTORS
_UNHEARD_BELOW = 0.15


class Targets(msgspec.Struct, frozen=True):
    """How much each counts in the loss, where the key counts 1."""

    scale: Annotated[float, msgspec.Meta(ge=0, le=10)] = 0.3
    chord: Annotated[float, msgspec.Meta(ge=0, le=10)] = 0.2


class KeyDesign(Topology, frozen=True):
    rate_factor: float  # on each of the recipe's rates
    targets: Targets
    longest_memory_frames: float  # before any training
    unheard: tuple[int, ...]  # inputs

    def first_network(self, seeded: Network) -> Network:
        """With its memories stretched. Unheard inputs have no weight, and never gain any."""
        weights = seeded.weights.copy()
        for layer, is_gate, link, fan_in, span in self.blocks():
            if link.source == INPUT:
                weights[span].reshape(fan_in, layer.size)[list(self.unheard)] = 0.0
            elif link.source == BIAS and is_gate and layer.size > 1:
                longest = -math.log(self.longest_memory_frames - 1)
                ends = weights[span].min(), weights[span].max()
                weights[span] = np.interp(weights[span], ends, (longest, ends[1]))
        return Network(Topology(self.inputs, self.layers), weights)


class KeyDecoder(Decoder, frozen=True, kw_only=True):
    rival: tuple[Layer, ...] = ()  # if given, these are the layers whatever the genes say

    @property
    def gene_count(self) -> int:
        return super().gene_count + _TRAIT_GENES

    def decode(self, genome: Genome) -> KeyDesign:
        rate, scale, chord, memory, *vectors = genome[-_TRAIT_GENES:].tolist()
        return KeyDesign(
            self.inputs,
            self.rival or super().decode(genome[:-_TRAIT_GENES]).layers,
            rate_factor=_between(0.3, 2, rate),
            targets=Targets(_between(0.1, 1, scale), _between(0.02, 1, chord)),
            longest_memory_frames=_between(20, 2000, memory),
            unheard=tuple(at for at in range(ON_BEAT) if vectors[at // 12] < _UNHEARD_BELOW),
        )


def _between(low: float, high: float, gene: float) -> float:
    return float(low * (high / low) ** gene)
