"""`sideman evaluate time`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sideman.tools.commands.options.time import CountedFolders
from sideman.tools.display.console import JsonFlag, print_json, print_table

if TYPE_CHECKING:
    from sideman.tools.evaluation.time.report import TimeResult

_COLUMNS = ("Set", "Beats", "In 0.1", "Downbeats", "In 0.1", "Next bar line", "Calibration")


def evaluate_time(
    folders: CountedFolders,
    model: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A time network.", show_default="the shipped one"),
    ] = None,
    speed: Annotated[
        float, typer.Option(min=0.25, max=4, help="Play every piece this many times as fast.")
    ] = 1.0,
    unevenness: Annotated[
        int,
        typer.Option(min=0, max=100, metavar="MS", help="Play each note so far out, typically."),
    ] = 0,
    comping: Annotated[
        int,
        typer.Option(
            min=0, max=100, metavar="TEMPI", help="Also score generated comping, at so many tempi."
        ),
    ] = 0,
    json: JsonFlag = False,
) -> None:
    """Score the live beats and bar lines, beside the first release's."""
    from sideman.tools.evaluation.time.report import evaluate_time_network
    from sideman.trained.time_network import time_network

    found = evaluate_time_network(time_network(model), folders, speed, unevenness / 1000, comping)
    if json:
        print_json(found)
        return
    comped = [(f"Comping, {kind}", one) for kind, one in found.comping.items()]
    rows = [_row(*named) for named in (*found.sets.items(), ("Mean", found.mean), *comped)]
    print_table("Live beats and bars", _COLUMNS, rows)
    print("F-measures within 70 ms. Next bar line: right after four bars. Calibration: beat, bar.")


def _row(name: str, one: "TimeResult") -> tuple[str, ...]:
    shares = (
        one.beat_f,
        one.first_release_beat_f,
        one.downbeat_f,
        one.first_release_downbeat_f,
        one.next_bar_line,
    )
    return (
        f"{name} ({one.pieces})",
        *("" if share is None else f"{share:.1%}" for share in shares),
        f"{one.beat_calibration_error:.3f}, {one.bar_calibration_error:.3f}",
    )
