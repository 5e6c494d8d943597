from pathlib import Path

import msgspec
import numpy as np
import pytest

from sideman.models.rnn.genome import Decoder
from sideman.models.rnn.kernels.lanes import LANES
from sideman.models.rnn.learner import Learner
from sideman.models.rnn.network import Network
from sideman.models.rnn.topology import BIAS, INPUT, OUTPUT, Layer, Link, Topology, downstream

EVERY_KIND = Topology(
    5,
    (
        Layer("a", 19, "gated", (INPUT, "a", "d")),
        Layer("b", 7, "leaky", ("a", Link("b", (0, 2)), OUTPUT)),
        Layer("c", 6, "plain", (Link(INPUT, (1,)), "b", "c")),
        Layer("d", 1, "logistic", ("c", "a")),
        Layer(OUTPUT, 2, "linear", ("d", "b", OUTPUT)),
    ),
)


def by_the_equations(topology, weights, inputs):
    """The network in float64, written from the definitions and sharing no code with kernels."""
    lanes = inputs.shape[2]
    values = {name: np.zeros((size, lanes)) for name, size in topology.sizes.items()}
    values[BIAS] = np.ones((1, lanes))
    blocks, outputs = list(topology.blocks()), []
    for values[INPUT] in inputs:
        for layer in topology.layers:
            sums = np.zeros((2, layer.size, lanes))
            for owner, is_gate, link, fan_in, span in blocks:
                if owner is layer:
                    matrix, x = weights[span].reshape(fan_in, -1), values[link.source]
                    if link.shifts:
                        read = np.add.outer(link.shifts, np.arange(layer.size)) % len(x)
                        sums[int(is_gate)] += (matrix[..., None] * x[read]).sum(axis=0)
                    else:
                        sums[int(is_gate)] += matrix.T @ x
            s, g, h = *sums, values[layer.name]
            values[layer.name] = {
                "linear": s,
                "logistic": 1 / (1 + np.exp(-4 * s)),
                "plain": np.tanh(s),
            }.get(layer.kind, h + (np.tanh(s) - h) / (1 + np.exp(-g)))
        outputs.append(values[OUTPUT])
    return np.array(outputs)


def noise(rng, *shape):
    return rng.standard_normal(shape, np.float32)


def assert_gradient_matches_finite_differences(topology, rng, frames, lanes):
    network = Network(topology, 0.7 * Network.random(topology, rng).weights)
    inputs = noise(rng, frames, topology.inputs, lanes)
    d_outputs = noise(rng, frames, topology.outputs, lanes)
    learner = Learner(network, frames + 3, lanes)
    weights = network.weights.astype(float)
    expected = by_the_equations(topology, weights, inputs)
    np.testing.assert_allclose(learner.forward(inputs), expected, atol=1e-3)
    gradient = learner.backward(d_outputs)
    for block in topology.blocks():
        nudge = np.zeros_like(weights)
        nudge[block.span] = 1e-6 * rng.standard_normal(len(nudge[block.span]))
        change = by_the_equations(topology, weights + nudge, inputs) - expected
        scale = 1e-6 * (float(np.linalg.norm(gradient[block.span])) + 1e-2)
        assert gradient @ nudge == pytest.approx((change * d_outputs).sum(), abs=5e-3 * scale)


def test_gradient_of_every_kind_over_several_stretches_and_groups_of_lanes():
    assert_gradient_matches_finite_differences(EVERY_KIND, np.random.default_rng(0), 75, 2 * LANES)


@pytest.mark.parametrize("seed", range(6))
def test_gradient_of_random_genomes(seed):
    kinds = ("logistic",) if seed % 2 else ("logistic", "plain", "leaky", "gated")
    decoder, rng = Decoder(layers=12, nodes=40, kinds=kinds), np.random.default_rng(seed)
    topologies = map(decoder.decode, rng.random((200, decoder.gene_count)))
    cyclic = next(t for t in topologies if any(n in downstream(t.readers(), n) for n in t.sizes))
    assert_gradient_matches_finite_differences(cyclic, rng, 10, LANES)


def test_a_lane_is_bit_identical_wherever_it_lies_and_however_frames_are_grouped():
    rng = np.random.default_rng(1)
    network, inputs = Network.random(EVERY_KIND, rng), noise(rng, 20, 5, 3 * LANES)
    whole = network.run(inputs)
    order, state = rng.permutation(3 * LANES)[:LANES], network.new_state()
    parts = [network.run(part[..., order], state) for part in np.split(inputs, [1, 2, 9])]
    assert np.array_equal(np.concatenate(parts), whole[..., order])
    assert np.array_equal(Learner(network, 20, 3 * LANES).forward(inputs), whole)


def test_training_learns_to_recall_an_earlier_frame():
    rng = np.random.default_rng(2)
    layers = (
        Layer("memory", 12, "plain", (INPUT, "memory")),
        Layer(OUTPUT, 1, "linear", ("memory",)),
    )
    learner = Learner(Network.random(Topology(1, layers), rng), 32, LANES)
    for _ in range(400):
        inputs = noise(rng, 32, 1, LANES)
        errors = learner.forward(inputs) - np.roll(inputs, 3, axis=0)
        errors[:3] = 0
        learner.step(learner.backward(errors), rate=0.01)
    inputs = noise(rng, 32, 1, LANES)
    assert np.mean((learner.network.run(inputs)[3:] - inputs[:-3]) ** 2) < 0.03


def test_an_overflowed_gradient_leaves_the_weights_alone():
    network = Network.random(EVERY_KIND, np.random.default_rng(3))
    learner = Learner(network, 4, LANES)
    learner.step(np.full_like(network.weights, np.nan), rate=0.1)
    assert np.array_equal(learner.network.weights, network.weights)


@pytest.mark.parametrize("shape", [(4, 6, LANES), (4, 5, 12), (5, 5, LANES), (4, 5, 2 * LANES)])
def test_inputs_of_the_wrong_shape_are_refused(shape):
    learner = Learner(Network.random(EVERY_KIND, np.random.default_rng(4)), 4, LANES)
    with pytest.raises(ValueError, match="do not fit"):
        learner.forward(np.zeros(shape, np.float32))


def test_a_network_survives_storage():
    network = Network.random(EVERY_KIND, np.random.default_rng(5))
    restored = Network.from_arrays(network.to_arrays())
    assert restored.topology == EVERY_KIND
    assert np.array_equal(restored.weights, network.weights)


def test_a_network_stored_by_the_first_release_still_computes_the_same():
    network = Network.load(Path(__file__).parents[2] / "fixtures" / "every-kind.safetensors")
    assert network.topology == EVERY_KIND
    last_outputs = network.run(np.ones((10, 5, LANES), np.float32))[-1, :, 0]
    assert last_outputs == pytest.approx([-0.12093, 0.13468], abs=1e-4)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"size":19', b'"size":20'),
        (b'"size":19', b'"size":-19'),
        (b'"size":19', b'"size":1900000000'),
        (b'"inputs":5', b'"inputs":0'),
        (b'"name":"c"', b'"name":"b"'),
        (b'"name":"output"', b'"name":"e"'),
        (b'["c","a"]', b'["c","z"]'),
        (b"[0,2]", b"[0,7]"),
        (b"[0,2]", b"[2,2]"),
        (b"gated", b"other"),
        (b"linear", b"logistic"),
        (b"]}]}", b""),
    ],
)
def test_a_damaged_topology_is_refused(old, new):
    arrays = dict(Network.random(EVERY_KIND, np.random.default_rng(6)).to_arrays())
    arrays["topology"] = np.frombuffer(msgspec.json.encode(EVERY_KIND).replace(old, new), np.uint8)
    with pytest.raises(ValueError):
        Network.from_arrays(arrays)
