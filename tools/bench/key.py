"""The speed of key tracking: one step, and a folder beside music21 and partitura."""

import sys
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import numpy as np

from sideman.models.listening.key.tracker import KeyTracker
from sideman.models.listening.listener import Listener
from sideman.realtime.midi_file.files import write_performance
from sideman.tools.bench.process import SIDEMAN, run_timed
from sideman.tools.bench.table import Size, Table, timings_s
from sideman.tools.corpus.labelled import Labelled
from sideman.tools.synthetic.pieces import Idiom, generate
from sideman.tools.training.key.windows import frames_of
from sideman.trained.key_network import key_network
from sideman.trained.time_network import time_network

_PEERS = {
    "music21": "music21.converter.parse(name, forceSource=True, storePickle=False).analyze('key')",
    "partitura": "partitura.musicanalysis.estimate_key("
    "partitura.load_performance_midi(name).note_array())",
}
_UNTRAINED_SEED = 8  # any but a recipe's


def pieces(count: int) -> list[Labelled]:
    """Generated pieces in every idiom."""
    idioms = get_args(Idiom)
    each = (generate(idiom, -(-count // len(idioms)), _UNTRAINED_SEED) for idiom in idioms)
    return list(chain.from_iterable(zip(*each, strict=True)))[:count]


def measure(size: Size) -> list[Table]:
    return [_live(), _folder(size.pick(2, 100, 100), launches=size.pick(1, 3, 3))]


def _live() -> Table:
    network, (piece,) = key_network(), pieces(1)
    tracker, frames = KeyTracker(network), iter(np.tile(frames_of(piece), 50)[:, None])
    listener, messages = Listener(network, time_network()), piece.performance.messages().tolist()
    heard = iter(messages)
    timings = {
        "One step of the network": timings_s(lambda: tracker.hear(next(frames)), 5000),
        "One MIDI message": timings_s(lambda: listener.hear(*next(heard)), len(messages) - 1),
    }
    method = (
        f"Called from Python, one at a time. A step is {len(network.weights):,} weights on twelve "
        "rotations, with the softmax and the choice of key. A message is the beat, the frame and "
        "any step that falls due."
    )
    rows = [[name, *np.percentile(1e6 * taken_s, (50, 99))] for name, taken_s in timings.items()]
    return Table("Live key tracking", method, ["Work", "p50 (µs)", "p99 (µs)"], rows)


def _folder(count: int, launches: int) -> Table:
    with TemporaryDirectory() as folder:
        played = [piece.performance for piece in pieces(count)]
        files = [Path(folder, f"{number}.mid") for number in range(count)]
        for file, performance in zip(files, played, strict=True):
            write_performance(file, performance)
        own_s = min(run_timed(SIDEMAN, "key", "--json", folder).taken_s for _ in range(launches))
        rows: list[list[str | float | None]] = [["sideman key", own_s, 1.0]]
        for peer, analysis in _PEERS.items():
            script = f"import sys, {peer}\nfor name in sys.argv[1:]: {analysis}"
            taken_s = (
                run_timed(sys.executable, "-c", script, *files).taken_s if find_spec(peer) else None
            )
            rows.append([peer, taken_s, taken_s and taken_s / own_s])
    method = (
        f"{count} generated files with {sum(len(one.notes) for one in played):,} notes. Each "
        "program is one process, start-up included. The peers give one key a file, and Sideman a "
        "timeline."
    )
    return Table("Keys of a folder", method, ["Program", "Time (s)", "Times Sideman's"], rows)
