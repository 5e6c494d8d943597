"""`sideman listen`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sideman.models.errors import SidemanError
from sideman.tools.commands.options.key import ModelOption
from sideman.tools.display.console import JsonFlag, print_json
from sideman.tools.display.plots import check_drawable

if TYPE_CHECKING:
    from sideman.models.listening.analysis import Analysis


def listen(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="MIDI files or folders.")],
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="PICTURE", help="Draw one file's bars and chords over its piano roll."
        ),
    ] = None,
    model: ModelOption = None,
    time_model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="From `train time`.")
    ] = None,
    chord_model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="From `train chords`.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Give the keys, beats and chords that the live server would publish for each file."""
    from sideman.models.listening.analysis import analyse
    from sideman.models.listening.chords.tracker import load_chord_network
    from sideman.realtime.midi_file.files import read_performance
    from sideman.tools.corpus.folders import find_midi_files, read_each
    from sideman.tools.display import analysis as shown
    from sideman.tools.display.compiling import announce_compiling
    from sideman.trained.chord_models import chord_network
    from sideman.trained.key_network import key_network
    from sideman.trained.time_network import time_network

    announce_compiling()
    files = find_midi_files(paths)
    chords = load_chord_network(chord_model) if chord_model else chord_network()
    networks = key_network(model), time_network(time_model), chords
    if plot and len(files) > 1:
        raise SidemanError(f"--plot draws one file, but {len(files)} were given.")
    if plot:
        check_drawable(plot, [*files, model, time_model, chord_model])

    def hear(path: Path) -> "Analysis":
        performance = read_performance(path)
        analysis = analyse(performance, *networks)
        if plot:
            shown.plot_analysis(plot, path.name, performance, analysis)
        return analysis

    for path, analysis in read_each(files, hear, "Listening", strict=True):
        if json:
            print_json({"file": typer.format_filename(path), **shown.as_json(analysis)})
        else:
            print(f"{typer.format_filename(path)}: {shown.as_text(analysis)}")
