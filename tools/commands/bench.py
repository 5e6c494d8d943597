"""`sideman bench`."""

from collections.abc import Iterator
from enum import StrEnum
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sideman.models.errors import SidemanError
from sideman.tools.display.console import JsonFlag, complain, print_json, print_table

if TYPE_CHECKING:
    from sideman.tools.bench.table import Size, Table


class Benchmark(StrEnum):
    """The modules of `tools.bench` that measure something."""

    KEY = "key"
    TIME = "time"
    ACCOMPANIMENT = "accompaniment"
    MELODY = "melody"
    STAGE = "stage"
    OUTPUTS = "outputs"
    API = "api"
    COMMANDS = "commands"
    TRAINING = "training"
    SOAK = "soak"


_LIVE_PARTS = (Benchmark.STAGE, Benchmark.OUTPUTS, Benchmark.SOAK)


def bench(
    parts: Annotated[
        list[Benchmark] | None, typer.Argument(help="What to time.", show_default="all but soak")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Larger inputs and more repeats.")] = False,
    tiny: Annotated[bool, typer.Option("--tiny", help="Only check that each part runs.")] = False,
    show: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Print what --json gave, and time nothing.")
    ] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print for a document.")] = False,
    json: JsonFlag = False,
) -> None:
    """Time Sideman on this machine, beside whichever peers are installed."""
    from sideman.tools.bench.table import Size, read_tables

    size = Size.TINY if tiny else Size.FULL if full else Size.USUAL
    parts = parts or [part for part in Benchmark if part != Benchmark.SOAK]
    tables = read_tables(show) if show else _measure(parts, size)
    if json:
        print_json({"tables": list(tables)})
    else:
        for table in tables:
            (_print_as_markdown if markdown else _print_as_text)(table)


def _measure(parts: list[Benchmark], size: "Size") -> Iterator["Table"]:
    if not find_spec("psutil"):
        raise SidemanError("Benchmarks need psutil; install Sideman with its `bench` extra.")
    for part in parts:
        complain(f"Timing {part}.")
        module = f"live.{part}" if part in _LIVE_PARTS else part
        tables = import_module(f"sideman.tools.bench.{module}").measure(size)
        if not tables:
            complain(f"Left out {part}, which needs JACK and mosquitto.")
        yield from tables


def _print_as_text(table: "Table") -> None:
    print_table(table.title, table.columns, table.cells())
    print(table.wrapped_method(), end="\n\n", flush=True)


def _print_as_markdown(table: "Table") -> None:
    lines = [table.columns, ["---"] * len(table.columns), *table.cells()]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    print(f"## {table.title}", grid, table.wrapped_method(), sep="\n\n", end="\n\n", flush=True)
