"""`sideman evaluate chords`."""

from pathlib import Path
from typing import Annotated

import typer

from sideman.tools.display.console import JsonFlag, print_json, print_table


def evaluate_chords(
    folders: Annotated[
        list[Path],
        typer.Argument(
            metavar="DIR...", help="MIDI files with a timeline.jsonl, or with a Melody track."
        ),
    ],
    models: Annotated[
        list[Path] | None,
        typer.Option(
            "--model",
            metavar="FILE",
            help="From `train chords`, `train hands` or `train progressions`; may be repeated.",
            show_default="the shipped ones",
        ),
    ] = None,
    loops: Annotated[
        int, typer.Option(min=0, max=10_000, help="Also foretell this many generated loops.")
    ] = 0,
    json: JsonFlag = False,
) -> None:
    """Score live chords, the next chord and melody finding, beside other methods."""
    from sideman.tools.corpus.harmonised import read_corpora
    from sideman.tools.evaluation.chords.loops import score_loops
    from sideman.tools.evaluation.chords.report import score_set
    from sideman.trained.chord_models import harmony_models
    from sideman.trained.time_network import time_network

    chords, hands, progressions = harmony_models(models or [])
    sets = {
        name: score_set(name, pieces, chords, hands, progressions)
        for name, pieces in read_corpora(folders, needs_chords=False)
    }
    looped = score_loops(chords, time_network(), progressions, loops) if loops else None
    if json:
        print_json({"sets": sets, "loops": looped})
        return
    tables = {
        ("Chords", "Set", "Method", "Major/minor", "Sevenths", "Changes for each of the label's"): [
            (name, method, *_shares(one.major_minor, one.sevenths), f"{one.changes:.2f}")
            for name, scores in sets.items()
            for method, one in scores.chords.items()
        ],
        ("The next chord, from true ones", "Set", "Sideman", "Longest match", "No change"): [
            (name, *_shares(ahead.sideman, ahead.longest_match, ahead.no_change))
            for name, scores in sets.items()
            if (ahead := scores.next_chord)
        ],
        ("Generated loops, foretold from notes", "Second time round", "Third time round"): (
            [_shares(looped.second_round, looped.third_round)] if looped else []
        ),
        ("The melody, with tracks merged", "Set", "Method", "Precision", "Recall", "F-measure"): [
            (name, method, *_shares(found.precision, found.recall, found.f_measure))
            for name, scores in sets.items()
            for method, found in scores.melody.items()
        ],
    }
    for (title, *columns), rows in tables.items():
        if rows:
            print_table(title, columns, rows)


def _shares(*values: float) -> tuple[str, ...]:
    return tuple(f"{value:.1%}" for value in values)
