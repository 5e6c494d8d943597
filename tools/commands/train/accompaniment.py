"""`sideman train textures` and `sideman train harmoniser`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from sideman.tools.display.console import JsonFlag, print_json

Folders = Annotated[
    list[Path],
    typer.Argument(metavar="FOLDER...", help="MIDI files, with chords in a timeline.jsonl."),
]
Output = Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The new model.")]
RecipeFile = Annotated[
    Path | None, typer.Option("--recipe", metavar="FILE", help="Training settings, in TOML.")
]


def train_textures(
    folders: Folders, output: Output, recipe_file: RecipeFile = None, json: JsonFlag = False
) -> None:
    """Learn a left hand for each style in a recipe, and a walking bass."""
    _train("textures", folders, output, recipe_file, json)


def train_harmoniser(
    folders: Folders, output: Output, recipe_file: RecipeFile = None, json: JsonFlag = False
) -> None:
    """Learn which chords to play under a bare melody."""
    _train("harmoniser", folders, output, recipe_file, json)


def _train(
    kind: Literal["textures", "harmoniser"],
    folders: list[Path],
    output: Path,
    recipe_file: Path | None,
    json: bool,
) -> None:
    from sideman.models.files.overwriting import check_output
    from sideman.realtime.config.toml_file import read_toml
    from sideman.tools.training.accompaniment.recipe import (
        AccompanimentRecipe,
        make_harmoniser,
        make_textures,
    )

    check_output(output, kind, [recipe_file])
    recipe = AccompanimentRecipe()
    if recipe_file:
        recipe = read_toml(recipe_file, AccompanimentRecipe, over=recipe)
    make = make_textures if kind == "textures" else make_harmoniser
    model = make(recipe, typer.format_filename(output.stem), folders)
    model.save(output)
    file, scores = typer.format_filename(output), model.card.scores
    if json:
        print_json({"file": file, "scores": scores})
    else:
        print(f"Wrote {file} (edges {scores['edges']:,.0f}).")
