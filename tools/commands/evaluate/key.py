"""`sideman evaluate key`."""

from typing import TYPE_CHECKING, Annotated

import typer

from sideman.tools.commands.options.key import LabelledFolders, ModelOption
from sideman.tools.display.console import JsonFlag, print_json, print_table

if TYPE_CHECKING:
    from sideman.tools.evaluation.key.scores import Scores

_COLUMNS = ("Set", "Method", "Key", "Mode", "MIREX", "First", "Lag", "Changes", "Calibration")


def evaluate_key(
    folders: LabelledFolders,
    model: ModelOption = None,
    speed: Annotated[
        float, typer.Option(min=0.25, max=4, help="Play every piece this many times as fast.")
    ] = 1.0,
    waits: Annotated[
        bool, typer.Option("--waits", help="Also score each piece's opening after a wait.")
    ] = False,
    generated: Annotated[
        int, typer.Option(min=0, max=10_000, help="Also score so many vamps, blues and lifts.")
    ] = 0,
    json: JsonFlag = False,
) -> None:
    """Score live keys and scales, beside the classical key-profile methods."""
    from sideman.tools.evaluation.key.report import evaluate
    from sideman.trained.key_network import key_network

    evaluation = evaluate(key_network(model), folders, speed, waits, generated)
    if json:
        print_json(evaluation)
        return
    rows = []
    for name, one in (*evaluation.sets.items(), ("Mean", evaluation.mean)):
        rows += [
            (f"{name} ({one.pieces})", "Sideman", *_cells(one.sideman)),
            ("", "music21's default", *_cells(one.music21_default)),
            ("", one.best_peer_name, *_cells(one.best_peer)),
        ]
    print_table("Live key tracking", _COLUMNS, rows)
    print("First: to the first right key. Lag: after a modulation. Changes: of key, a minute.")
    rows = [
        (name, scale, str(own.pieces), f"{own.accuracy:.1%}")
        for name, one in evaluation.sets.items()
        for scale, own in sorted(one.scales.items())
    ]
    print_table("Tonic and scale together", ("Set", "Labelled scale", "Pieces", "Right"), rows)
    if after := evaluation.waits:
        print(
            f"A 14-note phrase is named {after.fresh:.1%} of the time from a fresh start, "
            f"{after.after_a_near_key:.1%} after a near key and {after.after_the_same_key:.1%} "
            "after the same key."
        )
    if made := evaluation.generated:
        print(
            f"From the ninth bar, tonic and scale are right {made.vamps:.1%} of the time in vamps "
            f"and {made.blues:.1%} in blues. A lift takes {made.lift_lag_bars:.1f} bars."
        )


def _cells(scores: "Scores") -> tuple[str, ...]:
    return (
        f"{scores.accuracy:.1%}",
        f"{scores.mode_accuracy:.1%}",
        f"{scores.mirex:.1%}",
        f"{scores.first_right_s:.1f} s",
        "" if scores.modulation_lag_s is None else f"{scores.modulation_lag_s:.1f} s",
        f"{scores.changes_per_minute:.2f}",
        "" if scores.calibration_error is None else f"{scores.calibration_error:.3f}",
    )
