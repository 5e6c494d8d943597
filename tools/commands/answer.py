"""`sideman answer`."""

from pathlib import Path
from typing import Annotated

import typer

from sideman.models.errors import SidemanError
from sideman.models.melody.cue import AnswerControls
from sideman.tools.commands.options.style import StyleOption
from sideman.tools.display.console import JsonFlag, print_json
from sideman.trained.catalogue import DEFAULT_STYLE, load_style


def answer(
    cue_file: Annotated[Path, typer.Argument(metavar="CUE.mid", help="The phrase to answer.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="OUT.mid", help="The answer.")],
    style: StyleOption = DEFAULT_STYLE,
    notes: Annotated[int | None, typer.Option(help="Play exactly this many notes.")] = None,
    length: Annotated[float, typer.Option(help="As a multiple of the cue.")] = 1.0,
    adventurousness: Annotated[float, typer.Option(help="How unlikely a note may be, 0-1.")] = 0.5,
    quoting: Annotated[float, typer.Option(help="How much of the cue comes back, 0-1.")] = 0.5,
    density: Annotated[float, typer.Option(help="How short the notes are, 0-1.")] = 0.5,
    lowest: Annotated[int | None, typer.Option(help="A MIDI pitch.")] = None,
    highest: Annotated[int | None, typer.Option(help="A MIDI pitch.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, show_default="a new one")] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="PICTURE", help="Draw the cue and its answer.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Continue the phrase in a file, and write the answer alone."""
    import secrets

    from sideman.models.files.storage import check_writable
    from sideman.models.melody.improviser import Improviser
    from sideman.models.music.performance import Performance
    from sideman.realtime.engine.reply import as_cue
    from sideman.realtime.midi_file.files import read_performance, write_performance
    from sideman.tools.display.compiling import announce_compiling
    from sideman.tools.display.plots import check_drawable
    from sideman.trained.key_network import key_network

    announce_compiling()
    controls = AnswerControls(
        length=length,
        notes=notes,
        adventurousness=adventurousness,
        quoting=quoting,
        density=density,
        lowest=lowest,
        highest=highest,
    )
    check_writable(output)
    if plot:
        check_drawable(plot)
    seed = secrets.randbelow(10**6) if seed is None else seed
    improviser = Improviser(load_style(style), seed)
    cue = as_cue(read_performance(cue_file), key_network())
    if not len(cue.notes):
        raise SidemanError(f"{cue_file} has no notes to answer.")
    if output.exists() and output.samefile(cue_file):
        raise SidemanError(f"The answer would replace the cue {cue_file}; give -o another name.")
    played = improviser.answer(cue, controls)
    write_performance(output, Performance(played, part_names=("Sideman",)), cue.period_s)
    file, key, name = typer.format_filename(output), cue.key and str(cue.key), improviser.style_name
    if plot:
        from sideman.tools.display.answer_plot import draw_answers

        draw_answers(plot, [(f"{name}, {key or 'no key'}", cue, played)])
    if json:
        print_json({"file": file, "notes": len(played), "key": key, "style": name, "seed": seed})
    else:
        print(f"Wrote {file}: {len(played)} notes in {key or 'no key'}, style {name}, seed {seed}.")
