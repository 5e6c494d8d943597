"""`sideman surprise`."""

from pathlib import Path
from typing import Annotated

import typer

from sideman.tools.commands.options.style import StyleOption
from sideman.tools.display.console import JsonFlag, print_json
from sideman.trained.catalogue import DEFAULT_STYLE, find_style

_SHOWN = 5


def surprise(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="MIDI files or folders.")],
    style: StyleOption = DEFAULT_STYLE,
    json: JsonFlag = False,
) -> None:
    """Say how unexpected each melody note's pitch was to a style, in bits."""
    from sideman.models.melody.style import Style
    from sideman.tools.corpus.folders import find_midi_files, read_each
    from sideman.tools.corpus.tunes import hear_tune
    from sideman.tools.display.compiling import announce_compiling
    from sideman.tools.evaluation.style.prediction import surprises

    announce_compiling()
    library = Style.load(find_style(style)).pitch
    for path, tune in read_each(find_midi_files(paths), hear_tune, "Listening", strict=True):
        name, notes = typer.format_filename(path), surprises(library, tune) if tune else []
        if json:
            print_json({"file": name, "notes": notes})
        elif not notes:
            print(f"{name}: no notes")
        else:
            mean = sum(note.bits for note in notes) / len(notes)
            print(f"{name}: {mean:.2f} bits a note over {len(notes)} notes. The most surprising:")
            for note in sorted(notes[1:], key=lambda note: -note.bits)[:_SHOWN]:
                print(f"  {note.time:8.2f} s  pitch {note.pitch:<3}  {note.bits:4.1f} bits")
