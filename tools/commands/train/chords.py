"""`sideman train chords`, `sideman train hands` and `sideman train progressions`."""

from pathlib import Path
from typing import Annotated

import typer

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

ChordFolders = Annotated[
    list[Path],
    typer.Argument(
        metavar="DIR...", help="Folders of MIDI files, with chords in a timeline.jsonl."
    ),
]


def train_chords(
    folders: ChordFolders,
    output: OutputOption,
    recipe_file: RecipeOption = None,
    start_from: FromOption = None,
    seed: SeedOption = None,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    json: JsonFlag = False,
) -> None:
    """Evolve and train a network that names chords. Run it again to resume."""
    from sideman.models.listening.chords.tracker import load_chord_network
    from sideman.tools.training.chords.chord_network import ChordRecipe, make_chord_network
    from sideman.tools.training.workers import open_workers
    from sideman.trained.chord_models import SHIPPED_CHORDS_FILE

    recipe, start = prepare(
        ChordRecipe(),
        output,
        recipe_file,
        seed,
        start_from,
        SHIPPED_CHORDS_FILE,
        load_chord_network,
    )
    with open_workers(workers, cluster) as pool:
        report(output, make_chord_network(output, folders, recipe, pool, start), json)


def train_hands(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="DIR...", help="MIDI files with a Melody track, or bare tunes."),
    ],
    output: OutputOption,
    recipe_file: RecipeOption = None,
    start_from: FromOption = None,
    seed: SeedOption = None,
    workers: WorkersOption = None,
    cluster: ClusterOption = None,
    json: JsonFlag = False,
) -> None:
    """Evolve and train a network that finds the melody. Run it again to resume."""
    from sideman.models.listening.hands import load_hands_network
    from sideman.tools.training.chords.hands_network import HandsRecipe, make_hands_network
    from sideman.tools.training.workers import open_workers
    from sideman.trained.chord_models import SHIPPED_HANDS_FILE

    recipe, start = prepare(
        HandsRecipe(), output, recipe_file, seed, start_from, SHIPPED_HANDS_FILE, load_hands_network
    )
    with open_workers(workers, cluster) as pool:
        report(output, make_hands_network(output, folders, recipe, pool, start), json)


def train_progressions(
    folders: ChordFolders,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The new model.")],
    recipe_file: RecipeOption = None,
    start_from: Annotated[
        str | None, typer.Option("--from", metavar="shipped|FILE", help="Add to this model.")
    ] = None,
    seed: SeedOption = None,
    json: JsonFlag = False,
) -> None:
    """Evolve a hypernetwork that foretells the next chord."""
    from sideman.models.listening.chords.forecast import Progressions
    from sideman.tools.training.chords.progressions import ProgressionsRecipe, make_progressions
    from sideman.trained.chord_models import SHIPPED_PROGRESSIONS_FILE

    recipe, start = prepare(
        ProgressionsRecipe(),
        output,
        recipe_file,
        seed,
        start_from,
        SHIPPED_PROGRESSIONS_FILE,
        Progressions.load,
    )
    report(output, make_progressions(output, folders, recipe, start[1] if start else None), json)
