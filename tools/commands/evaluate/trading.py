"""`sideman evaluate trading`."""

from typing import Annotated

import typer

from sideman.tools.display.console import JsonFlag, print_json, print_table, progress


def evaluate_trading(
    style: Annotated[str, typer.Option(metavar="NAME_OR_FILE", help="The style.")] = "default",
    pieces: Annotated[int, typer.Option(min=1, max=10_000, help="For each way of playing.")] = 100,
    seed: Annotated[str, typer.Option(help="Any text, from which the pieces are drawn.")] = "test",
    as_json: JsonFlag = False,
) -> None:
    """Trade fours and solo over generated comping, and count what a band would mind."""
    from sideman.realtime.server.model_store import ModelStore
    from sideman.tools.display.compiling import announce_compiling
    from sideman.tools.evaluation.trading import Tally, Way, add_piece, played_over

    announce_compiling()
    models = ModelStore(style).models({})
    tallies: dict[Way, Tally] = {"bars": Tally(), "solo": Tally()}
    with progress("Playing", 2 * pieces) as advance:
        for way, tally in tallies.items():
            for number in range(pieces):
                add_piece(tally, way, *played_over(way, number, f"trading {seed}", style, models))
                advance(1)
    if as_json:
        print_json(tallies)
        return
    rows = [
        (
            way,
            own.turns,
            f"{own.turns_in_form / own.turns:.1%}" if way == "bars" else "",
            f"{own.downbeats_in_chord / max(own.downbeats, 1):.1%} of {own.downbeats}",
            f"{own.turns_stuck / own.turns:.1%}",
        )
        for way, own in tallies.items()
    ]
    columns = (
        "Cue",
        "Turns",
        "Right bar and length",
        "Downbeats in the chord",
        "One bar three times",
    )
    print_table(f"{style} over generated comping", columns, rows)
