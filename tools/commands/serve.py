"""`sideman serve`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sideman.tools.commands.options.live import (
    ApiOption,
    ChordModelOption,
    ConfigOption,
    HandsModelOption,
    KeyModelOption,
    PresetOption,
    SeedOption,
    StyleOption,
    TimeModelOption,
    settings_from,
)
from sideman.tools.display.console import JsonFlag

if TYPE_CHECKING:
    from sideman.models.music.performance import Performance

DEMO = "demo"


def _option(flag: str, metavar: str | None, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, show_default=False)


def serve(
    inputs: Annotated[
        list[str] | None, _option("--input", "NAME", "A keyboard's port, or part of its name.")
    ] = None,
    output: Annotated[str | None, _option("--output", "NAME", "The synth's port.")] = None,
    api: ApiOption = None,
    play: Annotated[
        str | None, _option("--play", "FILE", f"Perform a MIDI file, or '{DEMO}'.")
    ] = None,
    style: StyleOption = None,
    seed: SeedOption = None,
    record: Annotated[bool, _option("--record", None, "Record a take from the start.")] = False,
    takes: Annotated[Path | None, _option("--takes", "DIR", "The folder for takes.")] = None,
    mqtt: Annotated[
        str | None, _option("--mqtt", "URL", "Publish to mqtt://HOST:PORT, or 'embedded'.")
    ] = None,
    osc: Annotated[list[str] | None, _option("--osc", "HOST:PORT", "Send OSC there.")] = None,
    osc_in: Annotated[str | None, _option("--osc-in", "PORT", "Take OSC commands.")] = None,
    web_port: Annotated[int | None, _option("--web-port", "N", "The page's port; 0: any.")] = None,
    no_browser: Annotated[bool, _option("--no-browser", None, "Do not open the page.")] = False,
    no_web: Annotated[bool, _option("--no-web", None, "Do not serve the page.")] = False,
    lan: Annotated[bool, _option("--lan", None, "Open the page to the local network.")] = False,
    key_model: KeyModelOption = None,
    time_model: TimeModelOption = None,
    chord_model: ChordModelOption = None,
    hands_model: HandsModelOption = None,
    config: ConfigOption = None,
    preset: PresetOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Name the key and answer, live."""
    from sideman.realtime.config.settings import MidiSettings

    settings = settings_from(
        config,
        preset,
        seed=seed,
        key_model=key_model and str(key_model.resolve()),
        time_model=time_model and str(time_model.resolve()),
        chord_model=chord_model and str(chord_model.resolve()),
        hands_model=hands_model and str(hands_model.resolve()),
        controls={"style": style},
        midi={"api": api, "inputs": inputs or None, "output": output},
        recording={"enabled": record or None, "folder": takes and str(takes)},
        mqtt={"url": mqtt},
        osc={"send": osc or None, "listen": osc_in},
        web={
            "enabled": False if no_web else None,
            "port": web_port,
            "open_browser": False if no_browser else None,
            "lan": lan or None,
        },
    )
    # A port named just now is a mistake if it is absent; one saved in a file is worth waiting for.
    required = MidiSettings(api or "", tuple(inputs or ()), output or "")

    from sideman.tools.serving import run_server

    run_server(settings, required, _performance(play) if play else None, as_json)


def _performance(name: str) -> "Performance":
    if name == DEMO:
        from sideman.realtime.server.demo import demo

        return demo()
    from sideman.realtime.midi_file.files import read_performance

    return read_performance(Path(name))
