"""A seed gives one result, however and wherever its networks are trained."""

import os
import signal

import pytest
from distributed import LocalCluster

from sideman.models.errors import SidemanError
from sideman.models.rnn.evolution import Evolution
from sideman.models.rnn.genome import Decoder
from sideman.tools.papers.gendalc.songs import read_songs
from sideman.tools.papers.gendalc.training import Exam, ModeFitness, training_batch
from sideman.tools.training.checkpoint import Checkpoint
from sideman.tools.training.search import search
from sideman.tools.training.workers import open_workers
from tests.music import labelled_folder

EVOLUTION = Evolution(
    decoder=Decoder(layers=6, use_every_layer=True),
    population=12,
    generations=4,
    mutation_rate=0.1,
)


@pytest.fixture(scope="module")
def fitness(tmp_path_factory):
    songs = read_songs(labelled_folder(tmp_path_factory.mktemp("songs")))
    return ModeFitness(training_batch(songs[:6], 1), Exam(songs, 1), epochs=30)


@pytest.fixture(scope="module")
def run(fitness, tmp_path_factory):
    def run(workers, folder=None):
        checkpoint = Checkpoint(EVOLUTION, "test", folder or tmp_path_factory.mktemp("run"))
        last = search(EVOLUTION, fitness, workers, checkpoint)
        survivors = [(x.genome.tobytes(), x.network.weights.tobytes()) for x in last.individuals]
        return last.history, last.tried, survivors

    return run


@pytest.fixture(scope="module")
def expected(run):
    with open_workers(1, None) as workers:
        return run(workers)


def interrupted(workers, after, interrupt):
    """Workers that call `interrupt` once `after` networks have been scored."""
    scored = []

    def counting(function, items):
        for result in workers(function, items):
            scored.append(result)
            if len(scored) == after:
                interrupt()
            yield result

    return counting


def test_two_workers(run, expected):
    with open_workers(2, None) as workers:
        assert run(workers) == expected


def test_resuming_after_ctrl_c(run, expected, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(interrupted(map, 28, lambda: signal.raise_signal(signal.SIGINT)), tmp_path)
    assert 0 < len(Checkpoint(EVOLUTION, "test", tmp_path).load().history) <= EVOLUTION.generations
    assert run(map, tmp_path) == expected


def test_a_checkpoint_serves_only_its_own_task(run, tmp_path):
    run(map, tmp_path)
    assert not Checkpoint(EVOLUTION, "other music", tmp_path).load().history


def test_a_damaged_checkpoint_is_named(tmp_path):
    checkpoint = Checkpoint(EVOLUTION, "test", tmp_path)
    checkpoint.path.write_bytes(b"\x83 not a population")
    with pytest.raises(SidemanError, match="delete it"):
        checkpoint.load()


def test_dask_even_when_a_worker_is_killed(run, expected):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        open_workers(None, cluster.scheduler_address) as workers,
    ):
        assert run(workers) == expected
        victim = cluster.workers[0].pid
        assert run(interrupted(workers, 15, lambda: os.kill(victim, signal.SIGKILL))) == expected
        assert cluster.workers[0].pid != victim
