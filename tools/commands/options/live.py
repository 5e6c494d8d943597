"""The options that `serve`, `replay` and `ports` share, and the settings that they lead to."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from sideman.realtime.config.settings import Settings


def _model_option(kind: str) -> Any:
    return typer.Option(metavar="FILE", help=f"A {kind} network of your own.")


ApiOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="alsa, jack, coremidi, winmm or none.")
]
StyleOption = Annotated[
    str | None, typer.Option(metavar="NAME_OR_FILE", help="See `sideman styles`.")
]
SeedOption = Annotated[int | None, typer.Option(metavar="N", help="Makes the answers repeatable.")]
KeyModelOption = Annotated[Path | None, _model_option("key")]
TimeModelOption = Annotated[Path | None, _model_option("time")]
ChordModelOption = Annotated[Path | None, _model_option("chord")]
HandsModelOption = Annotated[Path | None, _model_option("hands")]
ConfigOption = Annotated[Path | None, typer.Option(metavar="FILE", help="A TOML file of settings.")]
PresetOption = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Settings to lay over the config.")
]


def settings_from(
    config: Path | None, presets: list[str] | None, under: "Settings | None" = None, **flags: Any
) -> "Settings":
    """Flags are given by section, as in a config. One that is None was not given."""
    from sideman.realtime.config.presets import read_settings
    from sideman.realtime.config.settings import Settings
    from sideman.realtime.config.toml_file import convert_table

    from_files = read_settings(config, presets or (), under)
    return convert_table(_given(flags), Settings, "On the command line", from_files)


def _given(flags: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _given(value) if isinstance(value, dict) else value
        for name, value in flags.items()
        if value is not None
    }
