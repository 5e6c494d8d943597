"""Every command as a user runs it, start-up included, at one size and at ten times that size."""

import csv
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from sideman.models.music.keys import KEYS
from sideman.realtime.midi_file.files import write_performance
from sideman.realtime.server.demo import demo
from sideman.tools.bench.key import pieces
from sideman.tools.bench.live import gig
from sideman.tools.bench.process import SIDEMAN, run_timed
from sideman.tools.bench.table import Size, Table
from sideman.tools.corpus.folders import LABELS_NAME
from sideman.tools.corpus.labelled import one_after_another
from sideman.tools.display.console import progress
from sideman.tools.harness.processes import Jack
from sideman.trained.key_network import SHIPPED_KEY_FILE

_PAPERS_SONGS = 18
_REPEATED_UNDER_S = 1.5  # a short run is noisy, and the first may fill caches


def measure(size: Size) -> list[Table]:
    rows: list[list[str | float | None]] = []
    with TemporaryDirectory() as scratch, Jack() if gig.can_run() else nullcontext() as jack:
        runs = list(_runs(Path(scratch), size, has_ports=bool(jack)))
        with progress("Timing commands", len(runs)) as advance:
            for command, given, arguments in runs:
                words = SIDEMAN, *command.split(), *arguments
                run = partial(run_timed, *words, environment=jack.environment if jack else None)
                cost = run()
                if cost.taken_s < _REPEATED_UNDER_S and size != Size.TINY:
                    cost = min(cost, run(), run())
                rows.append([f"`{command}`", given, *cost])
                advance()
    method = (
        "Whole processes with the kernels cached, on the demo and on generated music that no model "
        f"was trained on. A run shorter than {_REPEATED_UNDER_S} s is the best of three."
    )
    return [Table("Commands", method, ["Command", "Input", "Time (s)", "Peak memory (MB)"], rows)]


def _runs(
    scratch: Path, size: Size, has_ports: bool
) -> Iterator[tuple[str, str, tuple[object, ...]]]:
    names = "answer.mid", "replay.mid", "network", "style"
    answer, replay, network, style = (("-o", scratch / name) for name in names)
    for command in ("--help", "styles", *["ports"] * has_ports):
        yield command, "", ()
    yield "inspect", "the key network", (SHIPPED_KEY_FILE,)
    counts = size.pick((), (4, 40), (4, 40))
    sets = (one_after_another(pieces(count), [3.0] * count) for count in counts)
    files = {
        scratch / f"{number}.mid": performance
        for number, performance in enumerate([demo(), *(one.performance for one in sets)])
    }
    for path, performance in files.items():
        write_performance(path, performance)
    for command, rest in {"key": (), "answer": answer, "replay": replay, "surprise": ()}.items():
        for path, performance in files.items():
            yield command, f"{len(performance.notes):,} notes", (path, *rest)
    folders = [_labelled_folder(scratch, count) for count in size.pick((2,), (10, 100), (50, 500))]
    if size == Size.TINY:
        yield "evaluate key", folders[0].name, (folders[0],)
        return  # the rest take long at any size
    for command, rest in {
        "key": (),
        "evaluate key": (),
        "train key --from shipped": network,
        "train style": style,
        "evaluate style": (),
    }.items():
        for folder in folders:
            yield command, folder.name, (folder, *rest)
    yield "train key", folders[0].name, (folders[0], *network)
    yield "reproduce melody", folders[0].name, (folders[0], "-o", scratch / "figures")
    songs = _labelled_folder(scratch, _PAPERS_SONGS)
    yield "reproduce key --quick", songs.name, (songs,)


def _labelled_folder(scratch: Path, size: int) -> Path:
    (folder := scratch / f"{size} files").mkdir()
    with (folder / LABELS_NAME).open("w", encoding="utf-8", newline="") as file:
        labels = csv.writer(file)
        labels.writerow(["file", "start_seconds", "key"])
        for number, piece in enumerate(pieces(size)):
            write_performance(folder / f"{number}.mid", piece.performance)
            for start_s, key in zip(piece.starts_s, piece.keys, strict=True):
                labels.writerow([f"{number}.mid", f"{start_s:.2f}", KEYS[key]])
    return folder
