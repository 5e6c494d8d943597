import numpy as np
import pytest

from sideman.models.rnn.evolution import (
    Evolution,
    NetworkPopulation,
    Score,
    crossed,
    mutated,
    next_generation,
)
from sideman.models.rnn.genome import Decoder

SMALL = Decoder(layers=5, nodes=20, use_every_layer=True)


def evolve(generations=8, **settings):
    """Towards few weights."""
    evolution = Evolution(decoder=SMALL, population=11, mutation_rate=0.05, **settings)
    population, given, scores = NetworkPopulation(), [], []

    def score_all(networks):
        given.extend(networks)
        new = [Score(len(network.weights), network) for network in networks]
        scores.extend(new)
        return new

    for _ in range(generations + 1):
        population = next_generation(evolution, population, score_all)
    return population, given, sorted(score.error for score in scores)


def test_the_search_improves_and_keeps_the_best_ever_seen():
    population, _, errors = evolve()
    assert len(population.individuals) == 11
    assert population.best.error == errors[0] < population.history[0][0]


def test_a_distinct_population_is_exactly_the_best_topologies_seen():
    population, _, errors = evolve(distinct=True)
    assert [one.error for one in population.individuals] == errors[:11]


def test_no_topology_is_trained_twice():
    _, given, _ = evolve()
    assert len({network.topology for network in given}) == len(given)


def test_an_individual_holds_the_network_of_its_own_genome():
    population, _, _ = evolve()
    assert all(SMALL.decode(one.genome) == one.network.topology for one in population.individuals)


def test_seeds_differ():
    assert evolve(seed=1)[0].history != evolve(seed=2)[0].history


def test_crossover_exchanges_one_run_of_genes():
    rng = np.random.default_rng(0)
    for _ in range(50):
        daughter, son = crossed(np.zeros(90), np.ones(90), rng)
        assert np.array_equal(son, 1 - daughter)
        assert np.count_nonzero(np.diff(daughter, prepend=0, append=0)) == 2


def test_each_gene_mutates_at_the_given_rate():
    changed = mutated(np.zeros(200_000), 0.009, np.random.default_rng(0)) > 0
    assert changed.mean() == pytest.approx(0.009, rel=0.1)
