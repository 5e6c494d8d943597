"""What commands print. Results go to stdout; progress and complaints go to stderr."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Protocol

import msgspec
import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON alone on stdout.")]

_LOG_INTERVAL_S = 5.0


class Advance(Protocol):
    def __call__(self, steps: int = 1, note: str = "") -> None: ...


def print_json(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")
    sys.stdout.flush()


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*map(str, row))
    # Users' file names are text, never markup; a pipe has no width to squeeze a table into.
    Console(markup=False, emoji=False, width=None if sys.stdout.isatty() else 200).print(table)


def complain(sentence: object) -> None:
    print(sentence, file=sys.stderr)


@contextmanager
def progress(task: str, total: int, done: int = 0) -> Iterator[Advance]:
    """A bar with the time left in a terminal, and a line every few seconds in a log."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress, TextColumn

    in_terminal = sys.stderr.isatty()
    bar = Progress(
        *Progress.get_default_columns(),
        TextColumn("{task.fields[note]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not in_terminal,
        speed_estimate_period=600,
    )
    task_id = bar.add_task(escape(task), total=total, completed=done, note="")
    logged_s = time.monotonic()

    def advance(steps: int = 1, note: str = "") -> None:
        nonlocal logged_s
        bar.update(task_id, advance=steps, note=note)
        if not in_terminal and time.monotonic() - logged_s > _LOG_INTERVAL_S:
            logged_s = time.monotonic()
            state = bar.tasks[0]
            left = f", {state.time_remaining:.0f} s left" if state.time_remaining else ""
            complain(f"{task}: {state.completed:.0f} of {total}{left}. {note}".rstrip())

    with bar:
        yield advance
