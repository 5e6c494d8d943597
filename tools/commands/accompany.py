"""`sideman accompany`"""

from pathlib import Path
from typing import Annotated

import typer

from sideman.tools.commands.options.live import (
    ConfigOption,
    PresetOption,
    SeedOption,
    StyleOption,
    settings_from,
)
from sideman.tools.display.console import JsonFlag, print_json


def accompany(
    source: Annotated[Path, typer.Argument(metavar="TUNE.mid", help="A melody, or a whole piece.")],
    output: Annotated[
        Path,
        typer.Option(
            "-o", "--output", metavar="OUT.mid", help="The tune with its bass and chords."
        ),
    ],
    style: StyleOption = None,
    chart: Annotated[
        str | None, typer.Option(metavar="CHORDS", help="Such as 'Dm7 G7 | Cmaj7 | %'.")
    ] = None,
    key: Annotated[
        str | None,
        typer.Option("--key", metavar="KEY", help="Such as 'D dorian'.", show_default="heard"),
    ] = None,
    seed: SeedOption = None,
    config: ConfigOption = None,
    preset: PresetOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Add a bass and chords to a tune, as they would be played under it on stage."""
    from sideman.models.errors import SidemanError
    from sideman.models.files.overwriting import check_output
    from sideman.realtime import accompanying
    from sideman.realtime.engine.opening import Opening
    from sideman.realtime.midi_file.files import read_with_beats, write_performance
    from sideman.tools.display.compiling import announce_compiling
    from sideman.tools.replaying import models_for, with_progress

    announce_compiling()
    check_output(output, "answer", [source])
    settings = settings_from(
        config, preset, seed=seed, key_lock=key, controls={"style": style, "chart": chart}
    )
    piece, controls = read_with_beats(source), settings.controls
    tune, beats = piece.performance, accompanying.written_beats(piece)
    opening = Opening(
        settings.seed or 0, controls, 0.0, settings.key_lock or None, bool(settings.key_lock)
    )
    count = 2 * len(tune.notes) + len(tune.pedals)
    whole = accompanying.accompany(
        tune, beats, opening, models_for(settings), lambda entries: with_progress(entries, count)
    )
    added = len(whole.notes) - len(tune.notes)
    if not added:
        raise SidemanError(
            f"There is nothing to add to {source}: it is too short, or has its own bass and chords."
        )
    programs = {"Bass": controls.bass_program, "Chords": controls.chords_program}
    write_performance(
        output,
        whole,
        beats=beats,
        programs=[programs.get(name, 0) for name in whole.part_names],
        signed=True,
    )
    if as_json:
        print_json({"file": str(output), "notes": added, "seed": opening.seed})
    else:
        print(f"Wrote {output}, with {added:,} notes added (seed {opening.seed}).")
