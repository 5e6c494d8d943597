"""The experiments' findings as JSON, as the paper's tables, and as a plot."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import TypeAlias

import numpy as np

from sideman.tools.display.console import print_table
from sideman.tools.display.plots import picture
from sideman.tools.display.topology_shape import shape_of
from sideman.tools.papers.gendalc.experiment import CONDITIONS, Effort, Findings
from sideman.tools.papers.gendalc.rivals import RECURRENT_RIVALS, RIVALS, TOROID_RIVALS

ByCondition: TypeAlias = Mapping[str, Findings]
Samples: TypeAlias = Mapping[str, list[float]]

PAPER_BY_LEAK = {"1": 0.1544, "2": 0.1765, "4": 0.2068, "6": 0.2294}
PAPER_ERRORS = {"evolved": PAPER_BY_LEAK["1"]} | {n: r.paper_error for n, r in RIVALS.items()}
_TITLES = {
    "evolved": "Evolved",
    "retrained": "Evolved, retrained from new weights",
    "always_major": "Always major",
    **{name: rival.title for name, rival in RIVALS.items()},
    **{leak: f"L = {leak}" for leak in PAPER_BY_LEAK},
}
_PRINTED_GENERATIONS = 8


def as_json(findings: ByCondition, effort: Effort) -> dict[str, object]:
    def summary(statistic: Callable[[list[float]], float | None]) -> dict[str, object]:
        def table(select: Callable[[Findings], Samples]) -> object:
            return {
                condition: {name: statistic(runs) for name, runs in select(found).items()}
                for condition, found in findings.items()
            }

        def part(*names: str) -> object:
            return table(lambda found: {name: found.all_songs[name] for name in names})

        return {
            "errors": part(*PAPER_ERRORS),
            "controls": part("retrained", "always_major"),
            "leaky_inputs": table(lambda found: found.by_leak),
            "unseen_songs": table(lambda found: found.unseen_songs),
        }

    return summary(fmean) | {
        "spread": summary(_spread),
        "paper": {"errors": PAPER_ERRORS, "leaky_inputs": PAPER_BY_LEAK},
        "fitness_by_generation": {c: _curves(found) for c, found in findings.items()},
        "shapes": {
            condition: [shape_of(winner.network.topology) for winner in found.winners]
            for condition, found in findings.items()
        },
        "effort": effort,
    }


def print_tables(findings: ByCondition, effort: Effort) -> None:
    print(
        f"Frames wrong, mean ± standard deviation. Searches: {effort.population} individuals, "
        f"{effort.generations} generations, seeds: {effort.seeds}. "
        f"Trainings of each rival: {effort.retrainings}. Epochs: {effort.epochs}.\n"
    )
    every_song = [found.all_songs for found in findings.values()]
    by_leak = [found.by_leak for found in findings.values()]
    unseen = [found.unseen_songs for found in findings.values()]
    table_2 = ["evolved", *RECURRENT_RIVALS, "retrained", "always_major"]
    table_1 = f"Table 1: leaky inputs, at generation {effort.side_generations}"
    _print_errors(table_1, list(PAPER_BY_LEAK), by_leak, PAPER_BY_LEAK)
    _print_errors("Table 2: recurrent topologies", table_2, every_song, PAPER_ERRORS)
    _print_errors("Table 3: with the toroid", ["evolved", *TOROID_RIVALS], every_song, PAPER_ERRORS)
    _print_errors(
        "Songs that neither training nor selection saw",
        ["evolved", *RIVALS, "always_major"],
        unseen,
        {},
    )

    curves = [_curves(found)["best"] for found in findings.values()]
    shown = np.unique(np.linspace(0, effort.generations, _PRINTED_GENERATIONS, dtype=int))
    rows = ([n, *(f"{curve[n]:.2%}" for curve in curves)] for n in shown)
    print_table("Best fitness by generation", ["Generation", *CONDITIONS.values()], rows)


def plot_fitness(findings: ByCondition, path: Path) -> None:
    with picture(path, (9, 4)) as figure:
        panels = figure.subplots(1, len(findings), sharey=True, squeeze=False)[0]
        for axes, (condition, found) in zip(panels, findings.items(), strict=True):
            curves, best = _curves(found), 100 * np.array(found.histories)[..., 0]
            axes.plot(best.mean(axis=0), label="Best")
            axes.fill_between(range(best.shape[1]), best.min(axis=0), best.max(axis=0), alpha=0.2)
            axes.plot(100 * np.array(curves["mean"]), label="Population mean")
            rival = min(fmean(found.all_songs[name]) for name in RIVALS)
            axes.axhline(100 * rival, color="grey", linestyle="--", label="Best rival")
            axes.axhline(100 * PAPER_ERRORS["evolved"], color="black", linestyle=":", label="Paper")
            axes.set(title=CONDITIONS[condition], xlabel="Generation")
        panels[0].set(ylabel="Frames wrong (%)", ylim=(0, None))
        panels[-1].legend()


def _print_errors(
    title: str, names: list[str], conditions: Sequence[Samples], paper: Mapping[str, float]
) -> None:
    rows = [
        [
            _TITLES[name],
            *([f"{paper[name]:.2%}" if name in paper else ""] if paper else []),
            *(_cell(samples[name]) for samples in conditions),
        ]
        for name in names
        if name in conditions[0]
    ]
    print_table(title, ["Network", *(["Paper"] if paper else []), *CONDITIONS.values()], rows)


def _cell(runs: list[float]) -> str:
    spread = _spread(runs)
    return f"{fmean(runs):.2%}" + ("" if spread is None else f" ± {100 * spread:.2f}")


def _spread(runs: list[float]) -> float | None:
    return stdev(runs) if len(runs) > 1 else None


def _curves(found: Findings) -> dict[str, list[float]]:
    best, mean = np.mean(found.histories, axis=0).T.tolist()
    return {"best": best, "mean": mean}
