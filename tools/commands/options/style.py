"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

StyleOption = Annotated[
    str, typer.Option("--style", metavar="NAME_OR_FILE", help="`sideman styles` lists the names.")
]
TuneFolders = Annotated[
    list[Path], typer.Argument(metavar="DIR...", help="Folders of MIDI files, labelled or not.")
]
SeedOption = Annotated[int, typer.Option(min=0, help="The same seed gives the same result.")]
