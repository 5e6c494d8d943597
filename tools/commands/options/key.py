"""Command-line options that the key commands share."""

from pathlib import Path
from typing import Annotated

import typer

ModelOption = Annotated[
    Path | None,
    typer.Option("--model", metavar="FILE", help="A key network.", show_default="the shipped one"),
]
LabelledFolders = Annotated[
    list[Path], typer.Argument(metavar="DIR...", help="Folders of MIDI files with a labels.csv.")
]
