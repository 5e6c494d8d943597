"""The paper's experiments, on the songs as written and moved to one tonic."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from sideman.models.rnn.evolution import Evolution, Individual, seeded_network
from sideman.tools.display.console import complain, progress
from sideman.tools.papers.gendalc.rivals import RIVALS
from sideman.tools.papers.gendalc.songs import Song
from sideman.tools.papers.gendalc.training import Exam, ModeFitness, training_batch
from sideman.tools.training.checkpoint import Checkpoint
from sideman.tools.training.full_batch import LEARNING_RATE
from sideman.tools.training.search import search
from sideman.tools.training.workers import Workers

CONDITIONS = {"as_written": "As written", "one_tonic": "One tonic"}
LEAKS_FRAMES = (1, 2, 4, 6)
FOLDS = 2


class Effort(msgspec.Struct, frozen=True, kw_only=True):
    population: int = 192
    generations: int = 140
    side_generations: int = 140  # for Table 1 and the held-out folds
    epochs: int = 500
    first_seed: int = 0
    seeds: int = 1  # runs of each search
    retrainings: int = 48  # of each rival, and of each evolved topology, from new weights
    main_only: bool = False  # no leaky inputs and no held-out folds


QUICK = Effort(population=32, generations=16, side_generations=3, retrainings=6)


def _samples() -> defaultdict[str, list[float]]:
    return defaultdict(list)


@dataclass
class Findings:
    """For one condition: the share of frames wrong in every run, by network."""

    all_songs: defaultdict[str, list[float]] = field(default_factory=_samples)
    unseen_songs: defaultdict[str, list[float]] = field(default_factory=_samples)
    by_leak: defaultdict[str, list[float]] = field(default_factory=_samples)
    winners: list[Individual] = field(default_factory=list)  # with plain inputs, one for each seed
    histories: list[Sequence[tuple[float, float]]] = field(default_factory=list)


class _Run(NamedTuple):
    condition: str
    seed: int
    leak_frames: int
    fold: int | None  # the share of the test songs that selection must not see

    @property
    def is_main(self) -> bool:
        return self.leak_frames == 1 and self.fold is None

    def __str__(self) -> str:
        fold = "" if self.fold is None else f", fold {self.fold + 1}"
        return f"{CONDITIONS[self.condition]}, L = {self.leak_frames}{fold}, seed {self.seed}"


class Experiment:
    def __init__(self, songs: list[Song], effort: Effort, checkpoints: Path | None) -> None:
        self._effort = effort
        self._songs = {"as_written": songs, "one_tonic": [song.on_one_tonic() for song in songs]}
        variants: list[tuple[int, int | None]] = [(leak, None) for leak in LEAKS_FRAMES]
        variants += [(1, fold) for fold in range(FOLDS)]
        seeds = range(effort.first_seed, effort.first_seed + effort.seeds)
        plan = product(seeds, CONDITIONS, variants[:1] if effort.main_only else variants)
        music = [
            (s.is_training, *(a.tobytes() for a in (s.pitch_classes, s.tonics, s.is_major)))
            for s in songs
        ]
        runs = (_Run(condition, seed, *variant) for seed, condition, variant in plan)
        self._checkpoints = {
            run: Checkpoint(
                self._evolution(run), [run, effort.epochs, LEARNING_RATE, music], checkpoints
            )
            for run in runs
        }

    def run(self, workers: Workers) -> dict[str, Findings]:
        findings = {condition: Findings() for condition in CONDITIONS}
        for number, run in enumerate(self._checkpoints, 1):
            started_s = time.monotonic()
            error = self._search(run, workers, findings[run.condition])
            taken_s, total = time.monotonic() - started_s, len(self._checkpoints)
            complain(f"Search {number} of {total} ({run}): {error:.2%} wrong, in {taken_s:.0f} s.")
        for condition, found in findings.items():
            self._train_rivals(condition, workers, found)
        return findings

    def delete_checkpoints(self) -> None:
        for checkpoint in self._checkpoints.values():
            checkpoint.delete()

    def _evolution(self, run: _Run) -> Evolution:
        effort = self._effort
        generations = effort.generations if run.is_main else effort.side_generations
        return Evolution(population=effort.population, generations=generations, seed=run.seed)

    def _fitness(self, songs: list[Song], leak_frames: int) -> ModeFitness:
        batch = training_batch([song for song in songs if song.is_training], leak_frames)
        return ModeFitness(batch, Exam(songs, leak_frames), self._effort.epochs)

    def _search(self, run: _Run, workers: Workers, found: Findings) -> float:
        songs = self._songs[run.condition]
        seen, held_out = (songs, []) if run.fold is None else split_fold(songs, run.fold)
        fitness = self._fitness(seen, run.leak_frames)
        last = search(self._evolution(run), fitness, workers, self._checkpoints[run], str(run))
        if held_out:
            # Each test song is held out once, so the folds' shares add up to one seed's figure.
            shares = found.unseen_songs["evolved"]
            shares += [0.0] * (run.fold == 0)
            test_frames = sum(len(song) for song in songs if not song.is_training)
            shares[-1] += Exam(held_out, 1).frames_wrong(last.best.network) / test_frames
            return last.best.error
        best_at_equal_effort, _ = last.history[self._effort.side_generations]
        found.by_leak[str(run.leak_frames)].append(best_at_equal_effort)
        if run.is_main:
            found.all_songs["evolved"].append(last.best.error)
            found.winners.append(last.best)
            found.histories.append(last.history)
        return last.best.error

    def _train_rivals(self, condition: str, workers: Workers, found: Findings) -> None:
        """Also the evolved topologies again, without the luck of the weights that were selected."""
        songs, effort = self._songs[condition], self._effort
        test_songs = [song for song in songs if not song.is_training]
        fitness, unseen = self._fitness(songs, 1), Exam(test_songs, 1)
        topologies = [(name, rival.topology) for name, rival in RIVALS.items()]
        topologies += [("retrained", winner.network.topology) for winner in found.winners]
        new_seeds = range(effort.retrainings)
        first = effort.first_seed + effort.seeds
        with progress(f"{CONDITIONS[condition]}, rivals", len(topologies)) as advance:
            for name, topology in topologies:
                networks = [seeded_network(topology, first + seed) for seed in new_seeds]
                for error, network in workers(fitness, networks):
                    found.all_songs[name].append(error)
                    if name in RIVALS:
                        found.unseen_songs[name].append(
                            unseen.frames_wrong(network) / unseen.frames
                        )
                advance()
        found.all_songs["always_major"].append(_minor_share(songs))
        found.unseen_songs["always_major"].append(_minor_share(test_songs))


def split_fold(songs: list[Song], fold: int) -> tuple[list[Song], list[Song]]:
    """The songs that drive selection, and the test songs kept from it. Modes are dealt evenly."""
    tests = sorted((song for song in songs if not song.is_training), key=lambda s: s.mostly_major)
    held_out = tests[fold::FOLDS]
    return [song for song in songs if song not in held_out], held_out


def _minor_share(songs: list[Song]) -> float:
    return 1 - float(np.concatenate([song.is_major for song in songs]).mean())
