"""`sideman train key`."""

from sideman.tools.commands.options.key import LabelledFolders
from sideman.tools.commands.options.search import ClusterOption, WorkersOption
from sideman.tools.commands.train.network import (
    FromOption,
    OutputOption,
    RecipeOption,
    SeedOption,
    prepare,
    report,
)
from sideman.tools.display.console import JsonFlag


def train_key(
    folders: LabelledFolders,
    output: OutputOption,
    recipe_file: RecipeOption = None,
    start_from: FromOption = None,
    seed: SeedOption = None,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    json: JsonFlag = False,
) -> None:
    """Evolve and train a key network on labelled folders. Run it again to resume."""
    from sideman.tools.training.key.dataset import gather
    from sideman.tools.training.key.pipeline import make_network
    from sideman.tools.training.key.recipe import KeyRecipe
    from sideman.tools.training.workers import open_workers
    from sideman.trained.key_network import SHIPPED_KEY_FILE, key_network

    recipe, start = prepare(
        KeyRecipe(), output, recipe_file, seed, start_from, SHIPPED_KEY_FILE, key_network
    )
    with open_workers(workers, cluster) as pool:
        card = make_network(output, gather(folders, recipe), recipe, pool, start)
    report(output, card, json)
