"""`sideman evaluate accompaniment`."""

from pathlib import Path
from typing import Annotated

import typer

from sideman.tools.commands.options.live import StyleOption
from sideman.tools.display.console import JsonFlag, print_json


def evaluate_accompaniment(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="FOLDER...", help="MIDI files, with keys and a timeline of chords."),
    ],
    style: StyleOption = None,
    pieces: Annotated[
        int | None, typer.Option(min=1, help="The most to take from each folder.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    json: JsonFlag = False,
) -> None:
    """Score the chords under bare melodies, and the left hand of two-handed answers."""
    from sideman.realtime.engine.controls import Controls
    from sideman.realtime.server.model_store import ModelStore
    from sideman.tools.evaluation.accompaniment.report import report_folders

    controls = Controls(style=style) if style else Controls()
    reports = report_folders(folders, controls, ModelStore(controls.style).models({}), pieces, seed)
    if json:
        print_json(reports)
    else:
        for report in reports:
            report.show()
