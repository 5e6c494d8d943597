"""`sideman answer`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from sideman.models.errors import SidemanError
from sideman.models.melody.turn import AnswerControls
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

    from sideman.models.files.overwriting import check_output
    from sideman.models.melody.improviser import Improviser
    from sideman.models.music.beat_map import BeatMap
    from sideman.models.music.performance import Performance
    from sideman.models.music.timeline import Beat
    from sideman.realtime.engine.reply import after_cue, as_cue, from_zero, timed_notes
    from sideman.realtime.midi_file.files import read_performance, write_performance
    from sideman.realtime.server.cue_networks import cue_networks
    from sideman.tools.display.compiling import announce_compiling
    from sideman.tools.display.plots import check_drawable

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
    check_output(output, "answer", [cue_file])
    if plot:
        check_drawable(plot, [cue_file, output])
    seed = secrets.randbelow(10**6) if seed is None else seed
    improviser = Improviser(load_style(style), seed)
    cue = as_cue(read_performance(cue_file), cue_networks())
    if not len(cue.notes):
        raise SidemanError(f"{cue_file} has no notes to answer.")
    played = improviser.answer(cue, controls)
    timeline, metre = from_zero(cue, played), played.metre
    beats = range(math.ceil(timeline.beats(0.0)), played.beats + 2)
    beat_map = BeatMap.of(Beat(timeline.time_s(at), at % metre.beats + 1, metre) for at in beats)
    line = Performance(timed_notes(played, timeline), part_names=("Sideman",))
    write_performance(output, line, beats=beat_map, signed=True)
    file, key = typer.format_filename(output), cue.scale and str(cue.scale.key)
    where = f"{cue.scale or 'no key'}, {metre} at {timeline.tempo_bpm:.0f}"
    if plot:
        from sideman.tools.display.answer_plot import draw_phrases

        sequel = timed_notes(played, after_cue(cue, played))
        draw_phrases(plot, [(f"{played.style}, {where}", cue, sequel)])
    count, name = len(played.notes), played.style
    if json:
        told = {"file": file, "notes": count, "key": key, "style": name, "seed": seed}
        tempo = round(timeline.tempo_bpm, 1)
        print_json(told | {"bars": played.bars, "metre": str(metre), "tempo": tempo})
    else:
        print(f"Wrote {file}: {count} notes in {where}, style {name}, seed {seed}.")
