"""`sideman key`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sideman.models.errors import SidemanError
from sideman.tools.commands.options.key import ModelOption
from sideman.tools.display.console import JsonFlag, print_json
from sideman.tools.display.plots import check_drawable

if TYPE_CHECKING:
    from sideman.models.listening.key.reading import KeyTimeline
    from sideman.models.music.scales import Scale


def key(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="MIDI files or folders.")],
    plot: Annotated[
        Path | None,
        typer.Option(metavar="PICTURE", help="Draw one file's timeline over its piano roll."),
    ] = None,
    model: ModelOption = None,
    json: JsonFlag = False,
) -> None:
    """Name each file's main key and scale, and those that the live server would publish for it."""
    from sideman.models.listening.listener import track_key
    from sideman.realtime.midi_file.files import read_performance
    from sideman.tools.corpus.folders import find_midi_files, read_each
    from sideman.tools.display.compiling import announce_compiling
    from sideman.trained.key_network import key_network
    from sideman.trained.time_network import time_network

    announce_compiling()
    files, network, time = find_midi_files(paths), key_network(model), time_network()
    if plot and len(files) > 1:
        raise SidemanError(f"--plot draws one file, but {len(files)} were given.")
    if plot:
        check_drawable(plot, [*files, model])

    def listen(path: Path) -> "KeyTimeline":
        performance = read_performance(path)
        timeline = track_key(performance, network, time)
        if plot:
            from sideman.tools.display.key_plot import plot_timeline

            plot_timeline(plot, path.name, performance, timeline)
        return timeline

    for path, timeline in read_each(files, listen, "Listening", strict=True):
        (_print_as_json if json else _print_as_text)(typer.format_filename(path), timeline)


def _print_as_json(name: str, timeline: "KeyTimeline") -> None:
    readings = [
        {
            "time": round(reading.time_s, 3),
            "key": reading.key and str(reading.key),
            "scale": reading.scale and reading.scale.name,
            "confidence": round(reading.confidence, 3),
        }
        for reading in timeline.readings
    ]
    scale = timeline.main_scale
    main = {"key": scale and str(scale.key), "scale": scale and scale.name}
    print_json({"file": name, **main, "timeline": readings})


def _print_as_text(name: str, timeline: "KeyTimeline") -> None:
    print(f"{name}: {_written(timeline.main_scale) or 'no key'}")
    for stretch in timeline.stretches:
        minutes, seconds = divmod(round(stretch.start_s, 1), 60)
        named = _written(stretch.scale, f" {stretch.confidence:4.0%}", 9) or "no key yet"
        print(f"  {minutes:3.0f}:{seconds:04.1f}  {named}")


def _written(scale: "Scale | None", after_key: str = "", key_width: int = 0) -> str:
    """The key, and its scale unless that is the key's own."""
    if scale is None:
        return ""
    other = f" ({scale.name})" if scale.name != scale.key.mode else ""
    return f"{scale.key!s:<{key_width}}{after_key}{other}"
