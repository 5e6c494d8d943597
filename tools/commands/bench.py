"""`sideman bench`."""

from enum import StrEnum
from importlib import import_module
from typing import TYPE_CHECKING, Annotated

import typer

from sideman.tools.display.console import JsonFlag, complain, print_json, print_table

if TYPE_CHECKING:
    from sideman.tools.bench.table import Table


class Part(StrEnum):
    """The modules of `tools.bench` that measure something."""

    KEY = "key"
    MELODY = "melody"
    STAGE = "stage"
    OUTPUTS = "outputs"
    API = "api"
    COMMANDS = "commands"
    TRAINING = "training"
    SOAK = "soak"


_LIVE_PARTS = (Part.STAGE, Part.OUTPUTS, Part.SOAK)


def bench(
    parts: Annotated[
        list[Part] | None, typer.Argument(help="What to time.", show_default="all but soak")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Larger inputs and more repeats.")] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print for a document.")] = False,
    json: JsonFlag = False,
) -> None:
    """Time Sideman on this machine, beside whichever peers are installed."""
    tables = []
    for part in parts or [part for part in Part if part != Part.SOAK]:
        complain(f"Timing {part}.")
        module = f"live.{part}" if part in _LIVE_PARTS else part
        measured = import_module(f"sideman.tools.bench.{module}").measure(quick=not full)
        if not measured:
            complain(f"Left out {part}, which needs JACK and mosquitto.")
        tables += measured
        for table in [] if json else measured:
            (_print_as_markdown if markdown else _print_as_text)(table)
    if json:
        print_json({"tables": tables})


def _print_as_text(table: "Table") -> None:
    print_table(table.title, table.columns, table.cells())
    print(table.wrapped_method(), end="\n\n", flush=True)


def _print_as_markdown(table: "Table") -> None:
    lines = [table.columns, ["---"] * len(table.columns), *table.cells()]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    print(f"## {table.title}", grid, table.wrapped_method(), sep="\n\n", end="\n\n", flush=True)
