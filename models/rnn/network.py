"""A topology with its weights: making one, storing it and running it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from sideman.models.files.model_file import Arrays, Kind, damaged, read_model
from sideman.models.rnn.kernels.forward import Program, forward
from sideman.models.rnn.kernels.lanes import LANES, Floats, aligned_zeros
from sideman.models.rnn.kernels.layout import Layout, Sweep
from sideman.models.rnn.topology import BIAS, Topology

_LONGEST_MEMORY_FRAMES = 400.0
_SHORTEST_MEMORY_FRAMES = 1.25


@dataclass(frozen=True, eq=False)
class Network:
    topology: Topology
    weights: Floats  # in the order of `topology.blocks()`; not to be changed in place

    def __post_init__(self) -> None:
        if self.weights.dtype != np.float32 or self.weights.shape != (self.topology.weight_count,):
            raise ValueError("the weights do not fit the topology")
        if not np.isfinite(self.weights).all():
            raise ValueError("a weight is not finite")

    @classmethod
    def random(cls, topology: Topology, rng: np.random.Generator) -> "Network":
        """Weights of variance 1 / fan-in, and memories that span one frame to several hundred."""
        blocks = list(topology.blocks())
        fan_ins = dict.fromkeys(topology.sizes, 0)
        for block in blocks:
            fan_ins[block.layer.name] += 0 if block.is_gate else block.fan_in
        weights = rng.standard_normal(blocks[-1].span.stop, np.float32)
        for layer, is_gate, link, _, span in blocks:
            if link.source != BIAS:
                weights[span] *= fan_ins[layer.name] ** -0.5
            elif is_gate:
                frames = np.geomspace(_SHORTEST_MEMORY_FRAMES, _LONGEST_MEMORY_FRAMES, layer.size)
                weights[span] = -np.log(rng.permutation(frames) - 1)
            else:
                weights[span] = 0
        return cls(topology, weights)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Network":
        """Raises ValueError if the arrays are not a whole network."""
        if not {"topology", "weights"} <= arrays.keys():
            raise ValueError("it holds no network")
        topology = msgspec.json.decode(arrays["topology"].tobytes(), type=Topology)
        return cls(topology, arrays["weights"])

    @classmethod
    def load(cls, path: Path, kind: Kind = "key") -> "Network":
        _, arrays = read_model(path, kind)
        try:
            return cls.from_arrays(arrays)
        except ValueError as error:
            raise damaged(path, error) from error

    def to_arrays(self) -> Arrays:
        topology = np.frombuffer(msgspec.json.encode(self.topology), np.uint8)
        return {"topology": topology, "weights": self.weights}

    def new_program(self) -> Program:
        """What `forward` needs. It holds scratch space, so each thread needs its own."""
        sweep, rows = self._sweep
        program = blank_program(sweep, aligned_zeros(1, 2, rows, LANES))
        program.weights[sweep.slots] = self.weights
        return program

    def new_state(self, lanes: int = LANES) -> Floats:
        """The state of lanes that have heard nothing."""
        return aligned_zeros(self._sweep[1], lanes)

    def run(self, inputs: Floats, state: Floats | None = None) -> Floats:
        """outputs[frame, node, lane] for inputs[frame, node, lane], moving `state` on if given."""
        frames, _, lanes = inputs.shape
        outputs = np.empty((frames, self.topology.outputs, lanes), np.float32)
        state = self.new_state(lanes) if state is None else state
        forward(self.new_program(), np.ascontiguousarray(inputs, np.float32), state, outputs)
        return outputs

    @cached_property
    def _sweep(self) -> tuple[Sweep, int]:
        layout = Layout(self.topology)
        return layout.forward(), layout.rows


def blank_program(sweep: Sweep, trace: Floats) -> Program:
    return Program(sweep.layers, sweep.tiles, sweep.taps, aligned_zeros(sweep.slot_count), trace)
