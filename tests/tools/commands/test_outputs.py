"""No command's output replaces an input, a take, or a file of another kind."""

import shutil
from pathlib import Path

import pytest

from sideman.realtime.midi_file.files import write_performance
from sideman.trained.catalogue import find_style
from sideman.trained.key_network import SHIPPED_KEY_FILE
from tests.cli import json_lines, refusal
from tests.music import labelled_folder, saved, tune

TAKE = Path(__file__).parents[2] / "fixtures" / "take-1.mid"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labelled_folder(Path("tunes"), 3)
    saved(Path("cue.mid"), tune())
    write_performance(Path("tunes/swanee-river-tunes.mid"), tune(), signed=True)
    Path("log.toml").write_text('midi.log = "take.mid"')
    shutil.copy(TAKE, "take.mid")
    shutil.copyfile(find_style("irish"), "style")
    shutil.copyfile(SHIPPED_KEY_FILE, "network")
    Path("learning.png").write_bytes(b"\x89PNG\r\n\x1a\n a photograph")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "train key tunes --from shipped -o tunes/labels.csv",
        "train key tunes --from network -o network",
        "train style tunes -o tunes/tune-000.mid",
        "train style tunes --from style -o style",
        "answer cue.mid --style style -o style",
        "answer cue.mid -o new.png --plot new.png",
        "replay cue.mid -o take.mid",
        "key cue.mid --plot learning.png",
        "inspect irish --plot learning.png",
        "reproduce key tunes --quick -o network",
        "reproduce key tunes --quick --plot learning.png",
        "reproduce melody tunes -o .",
        "reproduce melody tunes -o tunes",
        "serve --api none --no-web --config log.toml",
    ],
)
def test_a_command_refuses_and_changes_nothing(command):
    before = contents()
    assert refusal(*command.split()).startswith("Cannot write")
    assert contents() == before


@pytest.mark.parametrize("command", ["answer", "replay"])
def test_an_answer_replaces_an_earlier_one_unless_that_is_the_input(command):
    written = set()
    for seed in (1, 2):
        json_lines(command, "cue.mid", "-o", "out.mid", "--seed", seed)
        written.add(Path("out.mid").read_bytes())
    assert len(written) == 2
    assert "would replace" in refusal(command, "out.mid", "-o", "./out.mid")
