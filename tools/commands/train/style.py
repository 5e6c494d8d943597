"""`sideman train style`."""

from pathlib import Path
from typing import Annotated

import typer

from sideman.tools.commands.options.style import TuneFolders
from sideman.tools.display.console import JsonFlag, print_json


def train_style(
    folders: TuneFolders,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The new style.")],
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
    from sideman.models.files.storage import check_writable
    from sideman.realtime.config.toml_file import convert_table, read_toml
    from sideman.tools.training.style.recipe import StyleRecipe, follow_recipe

    check_writable(output)
    recipe = (
        read_toml(recipe_file, StyleRecipe, over=StyleRecipe()) if recipe_file else StyleRecipe()
    )
    flags = {name: value for name, value in (("base", base), ("seed", seed)) if value is not None}
    recipe = convert_table(flags, StyleRecipe, "the command line", over=recipe)
    model = follow_recipe(recipe, typer.format_filename(output.stem), folders)
    model.save(output)
    file, scores = typer.format_filename(output), model.card.scores
    if json:
        print_json({"file": file, "scores": scores})
    else:
        counts = (f"{name} {scores[name]:,.0f}" for name in ("works", "notes", "edges"))
        print(f"Wrote {file} ({', '.join(counts)}).")
