"""A search's population on disk, so that the same command carries on where it was stopped."""

import hashlib
from pathlib import Path

import msgspec
import numpy as np
import platformdirs

from sideman.models.errors import SidemanError
from sideman.models.files.storage import check_writable, write_whole
from sideman.models.rnn.evolution import Evolution, Individual, NetworkPopulation
from sideman.models.rnn.network import Network
from sideman.models.rnn.topology import Topology


class _Saved(msgspec.Struct):
    individuals: list[tuple[bytes, float, Topology, bytes]]  # genome, error, topology, weights
    tried: frozenset[int]
    history: tuple[tuple[float, float], ...]


def cannot_resume(path: Path, cause: Exception) -> SidemanError:
    return SidemanError(f"Cannot resume from {path} ({cause}); delete it to start again.")


class Checkpoint:
    """Named after the settings and `task`, so that no other search can resume from it.

    `task` is plain data or bytes that stand for all else that decides fitness: the music, the
    training settings. With no `folder`, it is kept in the user's cache.
    """

    def __init__(self, evolution: Evolution, task: object, folder: Path | None = None) -> None:
        folder = folder or platformdirs.user_cache_path("sideman") / "checkpoints"
        name = hashlib.blake2b(msgspec.msgpack.encode([evolution, task]), digest_size=10)
        self.path = folder / f"{name.hexdigest()}.checkpoint"
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SidemanError(f"Cannot keep checkpoints in {folder}: {error.strerror}.") from error
        check_writable(self.path)

    def load(self) -> NetworkPopulation:
        """The saved population, or an empty one."""
        try:
            saved = msgspec.msgpack.decode(self.path.read_bytes(), type=_Saved)
            individuals = [
                Individual(
                    np.frombuffer(genes), error, Network(topology, np.frombuffer(weights, "f4"))
                )
                for genes, error, topology, weights in saved.individuals
            ]
        except FileNotFoundError:
            return NetworkPopulation()
        except (OSError, ValueError) as error:
            raise cannot_resume(self.path, error) from error
        return NetworkPopulation(individuals, saved.tried, saved.history)

    def save(self, population: NetworkPopulation) -> None:
        individuals = [
            (
                one.genome.tobytes(),
                float(one.error),
                one.network.topology,
                one.network.weights.tobytes(),
            )
            for one in population.individuals
        ]
        history = tuple((float(best), mean) for best, mean in population.history)
        write_whole(
            self.path, msgspec.msgpack.encode(_Saved(individuals, population.tried, history))
        )

    def training_path(self, run: int) -> Path:
        """Where the training that follows the search is kept."""
        return self.path.with_suffix(f".{run:08x}.training")

    def delete(self) -> None:
        for path in self.path.parent.glob(f"{self.path.stem}.*"):
            path.unlink(missing_ok=True)
