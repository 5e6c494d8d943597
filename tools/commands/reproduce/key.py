"""`sideman reproduce key`: the tables of the GENDALC paper."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from sideman.tools.commands.options.search import ClusterOption, WorkersOption
from sideman.tools.display.console import JsonFlag, print_json
from sideman.tools.display.plots import check_drawable


def reproduce_key(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="MIDI files and a labels.csv.")],
    quick: Annotated[bool, typer.Option("--quick", help="Search for under a minute.")] = False,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="The first seed.")] = 0,
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="Runs of each search.")] = 1,
    population: Annotated[
        int | None, typer.Option(min=2, max=10_000, help="Individuals.", show_default="192")
    ] = None,
    generations: Annotated[
        int | None, typer.Option(min=0, help="After the random one.", show_default="140")
    ] = None,
    epochs: Annotated[int, typer.Option(min=1, max=100_000, help="Of each training.")] = 500,
    retrainings: Annotated[
        int | None, typer.Option(min=1, max=1000, help="Of each rival.", show_default="48")
    ] = None,
    main_only: Annotated[
        bool, typer.Option("--main-only", help="Skip leaky inputs and the held-out searches.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the best one-tonic network.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw fitness by generation here.")] = None,
    checkpoints: Annotated[
        Path | None, typer.Option(help="The folder for checkpoints.", show_default="your cache")
    ] = None,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    json: JsonFlag = False,
) -> None:
    """Evolve networks that tell major from minor, as in Dávila's paper, beside its rivals.

    If it is stopped, the same command carries on from the last generation.
    """
    from sideman.models.files.model_file import Card, write_model
    from sideman.models.files.overwriting import check_output
    from sideman.tools.corpus.folders import set_names
    from sideman.tools.papers.gendalc import report
    from sideman.tools.papers.gendalc.experiment import QUICK, Effort, Experiment
    from sideman.tools.papers.gendalc.songs import read_songs
    from sideman.tools.training.workers import open_workers

    sizes = {
        "population": population,
        "generations": generations,
        "side_generations": generations,
        "retrainings": retrainings,
    }
    effort = msgspec.structs.replace(
        QUICK if quick else Effort(),
        first_seed=seed,
        seeds=seeds,
        epochs=epochs,
        main_only=main_only,
        **{name: size for name, size in sizes.items() if size is not None},
    )
    if output:
        check_output(output, "mode")
    if plot:
        check_drawable(plot, [output])
    experiment = Experiment(read_songs(folder), effort, checkpoints)
    with open_workers(workers, cluster) as pool:
        findings = experiment.run(pool)

    if json:
        print_json(report.as_json(findings, effort))
    else:
        report.print_tables(findings, effort)
    if plot:
        report.plot_fitness(findings, plot)
    if output:
        winners = findings["one_tonic"].winners
        best = min(range(seeds), key=lambda run: winners[run].error)
        card = Card(
            kind="mode",
            name=output.stem,
            description="Tells major from minor in a melody moved to C. Not a live key tracker.",
            recipe=msgspec.to_builtins(effort),
            seed=seed + best,
            corpora=set_names([folder]),
            scores={"frames_wrong": winners[best].error},
        )
        write_model(output, card, winners[best].network.to_arrays())
    experiment.delete_checkpoints()
