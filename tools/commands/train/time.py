"""`sideman train time`."""

from sideman.tools.commands.options.search import ClusterOption, WorkersOption
from sideman.tools.commands.options.time import CountedFolders
from sideman.tools.commands.train.network import (
    FromOption,
    OutputOption,
    RecipeOption,
    SeedOption,
    prepare,
    report,
)
from sideman.tools.display.console import JsonFlag


def train_time(
    folders: CountedFolders,
    output: OutputOption,
    recipe_file: RecipeOption = None,
    start_from: FromOption = None,
    seed: SeedOption = None,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    json: JsonFlag = False,
) -> None:
    """Evolve and train a network that hears the beat and the bar. Run it again to resume."""
    from sideman.tools.training.time.pipeline import make_time_network
    from sideman.tools.training.time.recipe import TimeRecipe
    from sideman.tools.training.workers import open_workers
    from sideman.trained.time_network import SHIPPED_TIME_FILE, time_network

    recipe, start = prepare(
        TimeRecipe(), output, recipe_file, seed, start_from, SHIPPED_TIME_FILE, time_network
    )
    with open_workers(workers, cluster) as pool:
        report(output, make_time_network(output, folders, recipe, pool, start), json)
