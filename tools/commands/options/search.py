"""The command-line options of every search."""

from typing import Annotated

import typer

WorkersOption = Annotated[
    int | None,
    typer.Option("--workers", min=1, max=1024, help="Cores to train on.", show_default="all"),
]
ClusterOption = Annotated[
    str | None,
    typer.Option("--cluster", metavar="ADDRESS", help="Train on this Dask scheduler's workers."),
]
