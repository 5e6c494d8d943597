"""The manual's commands work, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
import typer

from sideman.tools.cli import app
from tests.cli import sideman
from tests.music import cadence, labelled_folder, saved, together, tune

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/**/*.md"))]


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    lines = (re.sub(r"^uv run .*?(?=sideman)", "", line) for line in "".join(blocks).splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("sideman ")]


def check_it_parses(arguments):
    command = typer.main.get_command(app)
    arguments = ["serve", *arguments] if not arguments or arguments[0][0] == "-" else arguments
    while hasattr(command, "commands"):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    command.make_context("sideman", arguments)


@pytest.mark.parametrize("page", [*filter(commands, PAGES)], ids=lambda page: page.name)
def test_commands(page, tmp_path, monkeypatch, serve, request):
    """Benchmarks, and commands that need the corpora, are only parsed."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    labelled_folder(tmp_path / "tunes")
    saved(tmp_path / "cue.mid", tune("D", 2))
    saved(tmp_path / "song.mid", together(tune("Em"), cadence("G", 4, start_s=18)))
    for arguments in commands(page):
        check_it_parses(arguments)
        if not arguments or arguments[0].startswith("-"):
            assert serve(*arguments).ready["type"] == "ready"
        elif arguments[0] != "bench" and not any("CORPORA" in word for word in arguments):
            if arguments[0] == "ports":
                request.getfixturevalue("jack")
            result = sideman(*arguments)
            assert result.returncode == 0, (arguments, result.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings}
