"""`sideman train key`."""

from pathlib import Path
from typing import Annotated

import typer

from sideman.tools.commands.options.key import LabelledFolders
from sideman.tools.commands.options.search import ClusterOption, WorkersOption
from sideman.tools.display.console import JsonFlag, print_json, print_table


def train_key(
    folders: LabelledFolders,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="The new network.")
    ],
    recipe_file: Annotated[
        Path | None, typer.Option("--recipe", metavar="FILE", help="Training settings, in TOML.")
    ] = None,
    start_from: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="shipped|FILE", help="Adapt this network instead of evolving one."
        ),
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, show_default="the recipe's")] = None,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    json: JsonFlag = False,
) -> None:
    """Evolve and train a key network on labelled folders. Run it again to resume."""
    from msgspec.structs import replace

    from sideman.models.files.model_file import read_card
    from sideman.models.files.overwriting import check_output
    from sideman.realtime.config.toml_file import read_toml
    from sideman.tools.training.key.dataset import gather
    from sideman.tools.training.key.pipeline import make_network
    from sideman.tools.training.key.recipe import KeyRecipe
    from sideman.tools.training.workers import open_workers
    from sideman.trained.key_network import SHIPPED_KEY_FILE, key_network

    start_file = None
    if start_from is not None:
        start_file = SHIPPED_KEY_FILE if start_from == "shipped" else Path(start_from)
    check_output(output, "key", [recipe_file, start_file])
    recipe = read_toml(recipe_file, KeyRecipe, over=KeyRecipe()) if recipe_file else KeyRecipe()
    if seed is not None:
        recipe = replace(recipe, seed=seed)
    start = (read_card(start_file), key_network(start_file)) if start_file else None
    with open_workers(workers, cluster) as pool:
        card = make_network(output, gather(folders, recipe), recipe, pool, start)
    if json:
        print_json({"file": typer.format_filename(output), "scores": card.scores})
    else:
        rows = [(measure, f"{value:.1%}") for measure, value in card.scores.items()]
        print_table(f"Wrote {output}", ("On works held out of training", ""), rows)
