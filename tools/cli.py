"""The `sideman` command."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from sideman.models.errors import SidemanError
from sideman.tools.commands import (
    accompany,
    answer,
    bench,
    inspect,
    key,
    listen,
    ports,
    replay,
    serve,
    styles,
    surprise,
)
from sideman.tools.commands.evaluate import accompaniment as evaluate_accompaniment
from sideman.tools.commands.evaluate import chords as evaluate_chords
from sideman.tools.commands.evaluate import key as evaluate_key
from sideman.tools.commands.evaluate import style as evaluate_style
from sideman.tools.commands.evaluate import time as evaluate_time
from sideman.tools.commands.evaluate import trading as evaluate_trading
from sideman.tools.commands.reproduce import key as reproduce_key
from sideman.tools.commands.reproduce import melody as reproduce_melody
from sideman.tools.commands.train import accompaniment as train_accompaniment
from sideman.tools.commands.train import chords as train_chords
from sideman.tools.commands.train import key as train_key
from sideman.tools.commands.train import style as train_style
from sideman.tools.commands.train import time as train_time
from sideman.tools.display.console import complain

USERS_MISTAKE = 2

app = typer.Typer(
    help="Hears your key, bars and chords, and plays with you. With no command, it serves.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(serve.serve)
app.command()(ports.ports)
app.command()(styles.styles)
app.command()(listen.listen)
app.command()(key.key)
app.command()(answer.answer)
app.command()(accompany.accompany)
app.command()(replay.replay)
app.command()(surprise.surprise)
app.command()(inspect.inspect)
app.command()(bench.bench)

train = typer.Typer(help="Make a listening network, a style or an accompaniment.")
train.command("key")(train_key.train_key)
train.command("time")(train_time.train_time)
train.command("chords")(train_chords.train_chords)
train.command("hands")(train_chords.train_hands)
train.command("progressions")(train_chords.train_progressions)
train.command("style")(train_style.train_style)
train.command("textures")(train_accompaniment.train_textures)
train.command("harmoniser")(train_accompaniment.train_harmoniser)
app.add_typer(train, name="train")

evaluate = typer.Typer(help="Score a model beside its baselines.")
evaluate.command("key")(evaluate_key.evaluate_key)
evaluate.command("time")(evaluate_time.evaluate_time)
evaluate.command("chords")(evaluate_chords.evaluate_chords)
evaluate.command("style")(evaluate_style.evaluate_style)
evaluate.command("trading")(evaluate_trading.evaluate_trading)
evaluate.command("accompaniment")(evaluate_accompaniment.evaluate_accompaniment)
app.add_typer(evaluate, name="evaluate")

reproduce = typer.Typer(help="Rerun a paper's tables and figures.")
reproduce.command("key")(reproduce_key.reproduce_key)
reproduce.command("melody")(reproduce_melody.reproduce_melody)
app.add_typer(reproduce, name="reproduce")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("sideman"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def _tune_process() -> None:
    # Our matrices are small, and BLAS's idle threads spin on the cores that training needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Searching numba's objects for garbage, as they load and at exit, is a third of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def main() -> None:
    _tune_process()
    first = sys.argv[1] if len(sys.argv) > 1 else "-"
    if first.startswith("-") and first not in ("-h", "--help", "--version"):
        sys.argv.insert(1, "serve")  # in place, as only then does typer expand wildcards on Windows
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name may be in any script
    try:
        sys.exit(app(prog_name="sideman", standalone_mode=False))
    except SidemanError as error:
        complain(error)
    except typer.TyperException as error:
        complain(error.format_message())
    sys.exit(USERS_MISTAKE)
