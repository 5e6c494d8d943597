"""GENDALC's genetic algorithm, one generation at a time.

Each generation draws from a random stream of its own, and a topology's first weights depend only
on it and the seed. So the result is the same wherever and in whatever order networks are scored.
"""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple, TypeAlias

import msgspec
import numpy as np

from sideman.models.rnn.genome import Decoder, Genome
from sideman.models.rnn.network import Network
from sideman.models.rnn.topology import Topology


class Score(NamedTuple):
    error: float  # lower is fitter
    network: Network  # as trained


Gene: TypeAlias = Annotated[float, msgspec.Meta(ge=0, le=1)]
Fitness: TypeAlias = Callable[[Network], Score]
ScoreAll: TypeAlias = Callable[[list[Network]], Iterable[Score]]


class Evolution(msgspec.Struct, frozen=True, kw_only=True):
    """The settings of one search. The defaults are the paper's."""

    decoder: Decoder = Decoder()
    population: Annotated[int, msgspec.Meta(ge=2, le=10_000)] = 192
    generations: Annotated[int, msgspec.Meta(ge=0)] = 140  # after the random one
    mutation_rate: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.009
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    distinct: bool = False  # keep one of each topology, so that clones cannot fill the population
    founder: tuple[Gene, ...] = ()  # if given, the search starts from it and its mutants

    def __post_init__(self) -> None:
        if len(self.founder) not in (0, self.decoder.gene_count):
            raise ValueError(f"the founder must have {self.decoder.gene_count} genes")


@dataclass(frozen=True)
class Individual:
    genome: Genome
    error: float
    network: Network


@dataclass(frozen=True)
class NetworkPopulation:
    individuals: list[Individual] = field(default_factory=list)  # fittest first
    tried: frozenset[int] = frozenset()  # the fingerprint of every topology scored so far
    history: tuple[tuple[float, float], ...] = ()  # best and mean error of each generation

    @property
    def best(self) -> Individual:
        return self.individuals[0]


def next_generation(
    evolution: Evolution, before: NetworkPopulation, score_all: ScoreAll
) -> NetworkPopulation:
    """Breed and score offspring, and keep the best ever seen. An empty population starts at random.

    No topology is trained twice. One that is still in the population lends its score. One that has
    dropped out cannot come back, since the population only improves and ties go to the elder.
    """
    rng = np.random.default_rng([evolution.seed, len(before.history)])
    known = {
        fingerprint(one.network.topology): (one.error, one.network) for one in before.individuals
    }
    offspring, untrained = [], {}
    for genome in _offspring(evolution, before.individuals, rng):
        topology = evolution.decoder.decode(genome)
        mark = fingerprint(topology)
        if mark not in before.tried and mark not in untrained:
            untrained[mark] = seeded_network(topology, evolution.seed)
        elif evolution.distinct:
            continue
        offspring.append((genome, mark))
    known.update(zip(untrained, score_all(list(untrained.values())), strict=True))

    born = [Individual(genome, *known[mark]) for genome, mark in offspring if mark in known]
    kept = sorted(before.individuals + born, key=lambda one: one.error)[: evolution.population]
    errors = kept[0].error, float(np.mean([one.error for one in kept]))
    return NetworkPopulation(kept, before.tried.union(untrained), (*before.history, errors))


def seeded_network(topology: Topology, seed: int) -> Network:
    return Network.random(topology, np.random.default_rng([seed, fingerprint(topology)]))


def fingerprint(topology: Topology) -> int:
    """A hash that is the same in every process."""
    return int.from_bytes(hashlib.blake2b(msgspec.json.encode(topology), digest_size=8).digest())


def crossed(mother: Genome, father: Genome, rng: np.random.Generator) -> tuple[Genome, Genome]:
    """Two children, with the genes between two random points exchanged."""
    start, stop = np.sort(rng.choice(len(mother) + 1, 2, replace=False))
    daughter, son = mother.copy(), father.copy()
    daughter[start:stop], son[start:stop] = father[start:stop], mother[start:stop]
    return daughter, son


def mutated(genome: Genome, rate: float, rng: np.random.Generator) -> Genome:
    return np.where(rng.random(len(genome)) < rate, rng.random(len(genome)), genome)


def _offspring(
    evolution: Evolution, individuals: list[Individual], rng: np.random.Generator
) -> Iterable[Genome]:
    if not individuals and evolution.founder:
        yield (founder := np.array(evolution.founder))
        for _ in range(evolution.population - 1):
            yield mutated(founder, evolution.mutation_rate, rng)
        return
    if not individuals:
        yield from rng.random((evolution.population, evolution.decoder.gene_count))
        return
    pairs = np.resize(rng.permutation(len(individuals)), (-(-evolution.population // 2), 2))
    for mother, father in pairs:
        for child in crossed(individuals[mother].genome, individuals[father].genome, rng):
            yield mutated(child, evolution.mutation_rate, rng)
