"""Command-line options that the time commands share."""

from pathlib import Path
from typing import Annotated

import typer

CountedFolders = Annotated[
    list[Path],
    typer.Argument(
        metavar="DIR...", help="Folders of MIDI files with true bar lines, or a timeline.jsonl."
    ),
]
