"""`sideman train style`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from sideman.tools.commands.options.style import TuneFolders
from sideman.tools.display.console import JsonFlag, print_json


def train_style(
    folders: TuneFolders,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output",
            metavar="FILE",
            help="The new style.",
            show_default="among your own styles, named for the folder",
        ),
    ] = None,
    recipe_file: Annotated[
        Path | None, typer.Option("--recipe", metavar="FILE", help="Training settings, in TOML.")
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="NAME_OR_FILE",
            help="The style to build on; '' for none.",
            show_default="default",
        ),
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, show_default="the recipe's")] = None,
    json: JsonFlag = False,
) -> None:
    """Learn a style from the melodies in your own MIDI files; a handful is enough."""
    from sideman.models.errors import SidemanError
    from sideman.models.files.overwriting import check_output
    from sideman.models.melody.style import Style
    from sideman.realtime.config.toml_file import convert_table, read_toml
    from sideman.tools.corpus.folders import set_names
    from sideman.tools.training.style.recipe import StyleRecipe, follow_recipe
    from sideman.trained.catalogue import find_style, free_style_name, new_style_file

    recipe = (
        read_toml(recipe_file, StyleRecipe, over=StyleRecipe()) if recipe_file else StyleRecipe()
    )
    flags = {name: value for name, value in (("base", base), ("seed", seed)) if value is not None}
    recipe = convert_table(flags, StyleRecipe, "the command line", over=recipe)
    if output:
        name = typer.format_filename(output.stem)
        played_as = typer.format_filename(output)
        base_file = find_style(recipe.base) if recipe.base else None
        check_output(
            output, "classifier" if recipe.classifier else "style", [recipe_file, base_file]
        )
    elif recipe.classifier:
        raise SidemanError("A classifier is no style to play; name a file for it with -o.")
    else:
        name = played_as = free_style_name(set_names(folders[:1])[0])
        output = new_style_file(name)
    model = follow_recipe(recipe, name, folders)
    model.save(output)
    file, scores = typer.format_filename(output), model.card.scores
    if json:
        print_json({"file": file, "name": name, "scores": scores})
    else:
        counts = (f"{what} {scores[what]:,.0f}" for what in ("works", "notes", "edges"))
        hand = ", with a left hand" if isinstance(model, Style) and model.left_hand else ""
        print(f"Wrote {file} ({', '.join(counts)}){hand}.")
        if isinstance(model, Style):
            print(f"Play it with: sideman --style {shlex.quote(played_as)}")
