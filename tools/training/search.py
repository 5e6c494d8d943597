"""Running a search to its end, with progress and checkpoints."""

from functools import partial

from sideman.models.rnn.evolution import Evolution, Fitness, NetworkPopulation, next_generation
from sideman.tools.display.console import complain, progress
from sideman.tools.training.checkpoint import Checkpoint
from sideman.tools.training.workers import Workers


def search(
    evolution: Evolution,
    fitness: Fitness,
    workers: Workers,
    checkpoint: Checkpoint,
    title: str = "Evolving",
) -> NetworkPopulation:
    """The last generation. The caller deletes the checkpoint once its results are safe."""
    population, total = checkpoint.load(), evolution.generations + 1
    done = len(population.history)
    if done:
        complain(f"{title}: resuming after {done} of {total} generations.")
    with progress(title, total, done) as advance:
        for _ in range(done, total):
            try:
                population = next_generation(evolution, population, partial(workers, fitness))
            except KeyboardInterrupt:
                complain("Stopped. Run the same command to carry on.")
                raise
            checkpoint.save(population)
            advance(note=f"Best error {population.best.error:.2%}")
    return population
