import numpy as np
import pytest

from sideman.models.rnn.genome import Decoder, share_nodes
from sideman.models.rnn.topology import INPUT, OUTPUT, Layer, downstream

PAPER = Decoder()
TRACKER = Decoder(
    inputs=52,
    outputs=2,
    nodes=120,
    layers=4,
    kinds=("plain", "leaky", "gated"),
    self_links=True,
    use_every_layer=True,
)


def random_topologies(decoder):
    return list(map(decoder.decode, np.random.default_rng(0).random((150, decoder.gene_count))))


def test_the_papers_genome_has_ninety_genes():
    assert PAPER.gene_count == 90


def test_nodes_are_shared_in_proportion_and_none_is_lost():
    for worths in np.random.default_rng(1).random((100, 30)):
        sizes = share_nodes(worths, 75)
        assert sizes.sum() == 75
        assert np.abs(sizes - 75 * worths / worths.sum()).max() < 1


def test_genes_point_at_layers_by_rank_of_worth():
    genome = np.zeros((3, 30))
    worths, takes, sends = genome
    worths[[4, 9, 20]] = 0.2, 0.5, 0.05  # so h10 ranks first, h5 second and h21 third
    takes[[4, 9, 20]] = 0, 3 / 32, 1
    sends[[4, 9, 20]] = 0, 1, 1 / 31
    assert PAPER.decode(genome.ravel()).layers == (
        Layer("h5", 20, "logistic", (INPUT,)),
        Layer("h21", 5, "logistic", (OUTPUT,)),
        Layer("h10", 50, "logistic", ("h5", "h21")),
        Layer(OUTPUT, 1, "linear", ("h10",)),
    )


@pytest.mark.parametrize("decoder", [PAPER, TRACKER])
def test_every_layer_is_on_a_path_and_only_links_on_cycles_are_delayed(decoder):
    topologies = random_topologies(decoder)
    assert any(topology.layers[-1].sources for topology in topologies)
    for topology in topologies:
        readers, order = topology.readers(), list(topology.sizes)
        for layer in topology.layers[:-1]:
            assert layer.name in downstream(readers, INPUT)
            assert OUTPUT in downstream(readers, layer.name)
        for source, targets in readers.items():
            for target in targets:
                if order.index(source) >= order.index(target):
                    assert source in downstream(readers, target)


def test_all_genomes_without_a_path_are_one_topology():
    (deaf,) = {topology for topology in random_topologies(PAPER) if not topology.layers[-1].sources}
    assert deaf.weight_count == 1


def test_the_trackers_decoder_uses_every_node_and_kind():
    topologies = random_topologies(TRACKER)
    assert {topology.hidden_nodes for topology in topologies} == {120}
    assert {layer.kind for t in topologies for layer in t.layers[:-1]} == set(TRACKER.kinds)
