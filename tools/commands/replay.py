"""`sideman replay`"""

from pathlib import Path
from typing import Annotated

import typer

from sideman.tools.commands.options.live import (
    ConfigOption,
    KeyModelOption,
    PresetOption,
    SeedOption,
    StyleOption,
    settings_from,
)
from sideman.tools.display.console import JsonFlag, print_json


def replay(
    source: Annotated[Path, typer.Argument(metavar="IN.mid", help="A take, or any MIDI file.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="OUT.mid", help="The answers.")],
    style: StyleOption = None,
    seed: SeedOption = None,
    key_model: KeyModelOption = None,
    config: ConfigOption = None,
    preset: PresetOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Run a whole performance through the engine, and write the answers at their times.

    A take brings its own seed and controls, and so gives the answers that were heard.
    """
    from sideman.models.files.overwriting import check_output
    from sideman.realtime.midi_file.files import write_performance
    from sideman.realtime.takes.take import read_take
    from sideman.tools.display.compiling import announce_compiling
    from sideman.tools.replaying import replay_file, replay_take, settings_of

    announce_compiling()
    check_output(output, "answer", [source])
    take = read_take(source)
    settings = settings_from(
        config,
        preset,
        settings_of(take) if take else None,
        seed=seed,
        key_model=key_model and str(key_model.resolve()),
        controls={"style": style},
    )
    seed = settings.seed or 0
    answers, count = (
        replay_take(take, settings, seed) if take else replay_file(source, settings, seed)
    )
    write_performance(output, answers, signed=True)
    if as_json:
        print_json(
            {"file": str(output), "answers": count, "notes": len(answers.notes), "seed": seed}
        )
    else:
        print(f"Wrote {count} answer{'s' * (count != 1)} to {output} (seed {seed}).")
