"""`sideman reproduce melody`: the tables and figures of the hypernetwork paper."""

import random
from pathlib import Path
from typing import Annotated

import typer

from sideman.models.errors import SidemanError
from sideman.tools.commands.options.style import SeedOption, TuneFolders
from sideman.tools.display.console import JsonFlag, complain, print_json, progress
from sideman.tools.display.plots import can_draw


def reproduce_melody(
    folders: TuneFolders,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="DIR", help="Put the figures and MIDI files here."),
    ] = None,
    shuffle: Annotated[
        bool,
        typer.Option("--shuffle", help="Draw the tunes at random, instead of taking the first."),
    ] = False,
    seed: SeedOption = 0,
    json: JsonFlag = False,
) -> None:
    """Learn and recall 15 tunes from each folder, as Kim, Kim and Zhang did."""
    from sideman.tools.corpus.folders import find_midi_files, set_names
    from sideman.tools.corpus.tunes import read_tunes
    from sideman.tools.papers.hypernetwork import report as paper_report
    from sideman.tools.papers.hypernetwork.model import EPOCHS
    from sideman.tools.papers.hypernetwork.reproduction import reproduce

    if output:
        try:
            output.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SidemanError(f"Cannot make the folder {output}: {error.strerror}.") from error
        paper_report.check_outputs(set_names(folders), output, find_midi_files(folders))
    sets = {}
    for name, folder in zip(set_names(folders), folders, strict=True):
        tunes = read_tunes([folder])
        if shuffle:
            random.Random(seed).shuffle(tunes)
        with progress(f"Learning {name}", EPOCHS) as advance:
            sets[name] = reproduce(name, tunes, seed, advance)
    if json:
        print_json(paper_report.as_json(sets))
    else:
        paper_report.print_recall(sets)
    if not output:
        complain("Give -o DIR for figures 7 to 10 and the Swanee River continuations.")
        return
    paper_report.write_continuations(sets, output)
    if can_draw():
        paper_report.draw_figures(sets, output)
    else:
        complain("The figures need matplotlib; install Sideman with its `plot` extra.")
