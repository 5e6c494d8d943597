"""Our rerun of the hypernetwork paper as its table, its figures and MIDI files."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from sideman.models.files.overwriting import check_output
from sideman.models.melody.turn import CuePhrase
from sideman.models.music.performance import Performance
from sideman.models.music.timeline import Timeline
from sideman.realtime.midi_file.files import write_performance
from sideman.tools.display.answer_plot import draw_phrases
from sideman.tools.display.console import print_table
from sideman.tools.display.plots import picture
from sideman.tools.papers.hypernetwork.model import CUE_NOTES, EPOCHS, ORDERS, RECALLED_NOTES
from sideman.tools.papers.hypernetwork.reproduction import PERIOD_S, RecallFindings

Sets = Mapping[str, RecallFindings]

_TABLE_4 = {
    "K-Kim": (0.9730, 0.9515, 0.9306, 0.9119, 0.8931, 0.8735),
    "K-Shin": (0.9736, 0.9515, 0.9332, 0.9122, 0.8894, 0.8675),
    "Scottish": (0.9749, 0.9551, 0.9358, 0.9145, 0.8933, 0.8728),
    "American": (0.9838, 0.9725, 0.9587, 0.9455, 0.9323, 0.9192),
    "average": (0.9763, 0.9577, 0.9396, 0.9210, 0.9020, 0.8833),
}
_CONTINUATIONS_FIGURE, _LEARNING_FIGURE = "swanee-river.png", "learning.png"
_PLACES = [f"s+{place + 1}" for place in range(RECALLED_NOTES)]


def as_json(sets: Sets) -> dict[str, object]:
    def each(field: str) -> dict[str, object]:
        return {name: getattr(found, field)[found.kept].tolist() for name, found in sets.items()}

    return {
        "recall": each("recall"),
        "kept_epoch": {name: found.kept + 1 for name, found in sets.items()},
        "last_epoch_recall": {name: found.recall[-1].tolist() for name, found in sets.items()},
        "held_out_recall": {
            name: None if found.held_out_recall is None else found.held_out_recall.tolist()
            for name, found in sets.items()
        },
        "paper_recall": _TABLE_4,
        "failed_recalls": each("failed"),
        "orders": ORDERS.tolist(),
        "edges_by_order": each("order_counts"),
        "heavy_edges_by_order": each("heavy_counts"),
        "swanee_river": {
            name: found.swanee_river["pitch"][CUE_NOTES:].tolist() for name, found in sets.items()
        },
    }


def print_recall(sets: Sets) -> None:
    ours = [(name, found.recall[found.kept]) for name, found in sets.items()]
    rows = [
        *ours,
        ("average", np.mean([recall for _, recall in ours], axis=0)),
        ("average at the last epoch", np.mean([one.recall[-1] for one in sets.values()], axis=0)),
        *((f"paper: {name}", recall) for name, recall in _TABLE_4.items()),
        *((f"held out: {name}", found.held_out_recall) for name, found in sets.items()),
    ]
    cells = [
        (name, *(f"{share:.2%}" for share in recall)) for name, recall in rows if recall is not None
    ]
    print_table("Table 4: recall of the training tunes after a cue of 8", ("Set", *_PLACES), cells)


def check_outputs(names: Iterable[str], folder: Path, tunes: list[Path]) -> None:
    for name in names:
        check_output(_continuation_file(name, folder), "answer", tunes)
    for figure in (_CONTINUATIONS_FIGURE, _LEARNING_FIGURE):
        check_output(folder / figure, "picture")


def write_continuations(sets: Sets, folder: Path) -> None:
    for name, found in sets.items():
        file = _continuation_file(name, folder)
        write_performance(file, Performance(found.swanee_river), PERIOD_S, signed=True)


def _continuation_file(name: str, folder: Path) -> Path:
    return folder / f"swanee-river-{name.replace('/', '-')}.mid"


def draw_figures(sets: Sets, folder: Path) -> None:
    exchanges = []
    for name, found in sets.items():
        cue, sequel = found.swanee_river[:CUE_NOTES], found.swanee_river[CUE_NOTES:]
        exchanges.append(
            (
                f"Swanee River, continued by {name}",
                CuePhrase(cue, None, Timeline(0, PERIOD_S)),
                sequel,
            )
        )
    draw_phrases(folder / _CONTINUATIONS_FIGURE, exchanges)

    epochs, orders = np.arange(EPOCHS) + 1, [f"order {order}" for order in ORDERS]
    with picture(folder / _LEARNING_FIGURE, (18, 3.2 * len(sets))) as figure:
        for panels, (name, found) in zip(
            figure.subplots(len(sets), 5, squeeze=False), sets.items(), strict=True
        ):
            shares = found.order_counts / found.order_counts.sum(axis=1, keepdims=True)
            curves = (
                ("Figure 7: recall", found.recall, _PLACES),
                ("Orders' shares of the library", shares, orders),
                ("Figure 8: heavy edges", found.heavy_counts, orders),
                ("Figure 9: failed recalls", found.failed, "share of cues"),
            )
            for axes, (title, values, labels) in zip(panels, curves, strict=False):
                axes.plot(epochs, values, label=labels)
                axes.set(title=title, xlabel="epoch")
                axes.legend(fontsize=7, ncols=2)
            panels[0].set_ylabel(name)
            panels[-1].bar(ORDERS.astype(str), found.heavy_counts[found.kept])
            panels[-1].set(title="Figure 10: heavy edges kept", xlabel="order")
