import numpy as np

from sideman.models.rnn.committee import committee
from sideman.models.rnn.evolution import seeded_network
from sideman.models.rnn.topology import Layer, Topology


def test_a_committee_gives_its_members_mean_even_if_they_hear_their_own_output():
    layers = Layer("a", 5, "gated", ("input", "a", "output")), Layer("output", 2, "linear", ("a",))
    members = [seeded_network(Topology(3, layers), seed) for seed in range(3)]
    inputs = np.random.default_rng(0).normal(size=(20, 3, 16))
    mean = np.mean([member.run(inputs) for member in members], axis=0)
    np.testing.assert_allclose(committee(members).run(inputs), mean, atol=1e-6)
