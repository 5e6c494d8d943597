"""What every command that trains a network does before and after its training."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from sideman.tools.display.console import print_json, print_table

if TYPE_CHECKING:
    from sideman.models.files.model_file import Card
    from sideman.models.rnn.network import Network
    from sideman.tools.training.recipe import NetworkRecipe

Recipe = TypeVar("Recipe", bound="NetworkRecipe")

OutputOption = Annotated[
    Path, typer.Option("-o", "--output", metavar="FILE", help="The new network.")
]
RecipeOption = Annotated[
    Path | None, typer.Option("--recipe", metavar="FILE", help="Training settings, in TOML.")
]
FromOption = Annotated[
    str | None,
    typer.Option(
        "--from", metavar="shipped|FILE", help="Adapt this network instead of evolving one."
    ),
]
SeedOption = Annotated[int | None, typer.Option(min=0, show_default="the recipe's")]


def prepare(
    defaults: Recipe,
    output: Path,
    recipe_file: Path | None,
    seed: int | None,
    start_from: str | None,
    shipped_file: Path,
    load: Callable[[Path], "Network"],
) -> "tuple[Recipe, tuple[Card, Network] | None]":
    """The recipe, and the network to start from with its card, once the output is known safe."""
    from msgspec.structs import replace

    from sideman.models.files.model_file import read_card
    from sideman.models.files.overwriting import check_output
    from sideman.realtime.config.toml_file import read_toml

    start_file = None
    if start_from is not None:
        start_file = shipped_file if start_from == "shipped" else Path(start_from)
    check_output(output, defaults.kind, [recipe_file, start_file])
    recipe = read_toml(recipe_file, type(defaults), over=defaults) if recipe_file else defaults
    if seed is not None:
        recipe = replace(recipe, seed=seed)
    return recipe, (read_card(start_file), load(start_file)) if start_file else None


def report(output: Path, card: "Card", as_json: bool) -> None:
    if as_json:
        print_json({"file": typer.format_filename(output), "scores": card.scores})
    else:
        rows = [(measure, f"{value:.1%}") for measure, value in card.scores.items()]
        print_table(f"Wrote {output}", ("On works held out of training", ""), rows)
