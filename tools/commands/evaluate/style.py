"""`sideman evaluate style`."""

from pathlib import Path
from typing import Annotated

import typer

from sideman.models.errors import SidemanError
from sideman.tools.commands.options.style import SeedOption, TuneFolders
from sideman.tools.display.console import JsonFlag, print_json
from sideman.trained.catalogue import DEFAULT_STYLE, load_style


def evaluate_style(
    folders: TuneFolders,
    style: Annotated[
        str | None,
        typer.Option(
            metavar="NAME_OR_FILE", help="`auto` scores the classifier.", show_default=DEFAULT_STYLE
        ),
    ] = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Cross-validate new hypernetworks on each folder.")
    ] = None,
    training: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="What the style learned from, for baselines and copying."),
    ] = None,
    cues: Annotated[
        int, typer.Option(min=0, max=20_000, help="How many answers to measure.")
    ] = 500,
    seed: SeedOption = 0,
    json: JsonFlag = False,
) -> None:
    """Score next-pitch prediction beside n-grams, and answers beside real continuations."""
    from sideman.models.melody.classifier import Repertoire
    from sideman.tools.evaluation.style import report as evaluation

    report: evaluation.PitchReport | evaluation.NamingReport
    if folds and (style or training):
        raise SidemanError("--folds trains its own styles, so leave out --style and --training.")
    if folds:
        report = evaluation.report_folds(folders, folds, seed)
    elif isinstance(model := load_style(style or DEFAULT_STYLE), Repertoire):
        report = evaluation.report_naming(model, folders, training or [], cues, seed)
    else:
        report = evaluation.report_style(model, folders, training or [], cues, seed)
    if json:
        print_json(report)
    else:
        report.show()
