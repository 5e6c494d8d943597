"""What every command that trains a model does before and after its training."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Protocol, TypeVar

import typer

from sideman.tools.display.console import print_json, print_table

if TYPE_CHECKING:
    from sideman.models.files.model_file import Card, Kind


class _OfAKind(Protocol):
    @property
    def kind(self) -> "Kind": ...


Recipe = TypeVar("Recipe", bound=_OfAKind)
Model = TypeVar("Model")

OutputOption = Annotated[
    Path, typer.Option("-o", "--output", metavar="FILE", help="The new model.")
]
RecipeOption = Annotated[
    Path | None, typer.Option("--recipe", metavar="FILE", help="Training settings, in TOML.")
]
FromOption = Annotated[
    str | None,
    typer.Option(
        "--from", metavar="shipped|FILE", help="Adapt this model instead of making one afresh."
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
    load: Callable[[Path], Model],
) -> "tuple[Recipe, tuple[Card, Model] | None]":
    """The recipe, and the model to start from with its card, once the output is known safe."""
    from msgspec.structs import replace

    from sideman.models.files.model_file import read_card
    from sideman.models.files.overwriting import check_output
    from sideman.realtime.config.toml_file import read_toml

    start_file = None
    if start_from is not None:
        start_file = shipped_file if start_from == "shipped" else Path(start_from)
    check_output(output, defaults.kind, [recipe_file, start_file])
    recipe: Any = defaults
    if recipe_file:
        recipe = read_toml(recipe_file, type(recipe), over=recipe)
    if seed is not None:
        recipe = replace(recipe, seed=seed)
    return recipe, (read_card(start_file), load(start_file)) if start_file else None


def report(output: Path, card: "Card", as_json: bool) -> None:
    if as_json:
        print_json({"file": typer.format_filename(output), "scores": card.scores})
    else:
        rows = [(measure, f"{value:.1%}") for measure, value in card.scores.items()]
        print_table(f"Wrote {output}", ("On works held out of training", ""), rows)
