import os
import shutil
from pathlib import Path

import mido
import numpy as np
import pytest

from sideman.models.errors import SidemanError
from sideman.models.files.model_file import Card, write_model
from sideman.models.files.overwriting import check_output
from sideman.realtime.midi_file.files import read_performance, write_performance
from sideman.tools.display.plots import picture
from tests.music import tune

TAKE = Path(__file__).parents[2] / "fixtures" / "take-1.mid"
KINDS = ("key", "style", "answer", "picture", "log")


def replacing_kinds(path, others=()):
    kinds = []
    for kind in KINDS:
        try:
            check_output(path, kind, others)
        except SidemanError as error:
            assert str(path) in str(error)
        else:
            kinds.append(kind)
    return kinds


@pytest.fixture
def answer(tmp_path):
    write_performance(tmp_path / "answer.mid", tune(), signed=True)
    return tmp_path / "answer.mid"


def test_an_output_replaces_only_its_own_kind(answer, tmp_path):
    write_model(tmp_path / "style", Card(kind="style", name=""), {"edges": np.zeros(1)})
    (tmp_path / "log").write_text("12.345678 in 90 3C 50\n")
    assert replacing_kinds(answer) == ["answer"]
    assert replacing_kinds(tmp_path / "style") == ["style"]
    assert replacing_kinds(tmp_path / "log") == ["log"]


@pytest.mark.parametrize("suffix", ["png", "svg", "pdf"])
def test_a_picture_can_be_drawn_again(suffix, tmp_path):
    with picture(tmp_path / f"keys.{suffix}", (1, 1)):
        pass
    assert replacing_kinds(tmp_path / f"keys.{suffix}") == ["picture"]


def test_nothing_replaces_a_users_file(tmp_path):
    shutil.copy(TAKE, tmp_path)
    write_performance(tmp_path / "from-python.mid", tune())
    (tmp_path / "labels.csv").write_text("file,key\n")
    assert [replacing_kinds(path) for path in tmp_path.iterdir()] == [[]] * 3


def test_an_answer_that_was_edited_is_the_users(answer):
    file = mido.MidiFile(answer)
    next(message for message in file.tracks[-1] if message.type == "note_on").velocity = 1
    file.save(answer)
    assert b"Sideman" in answer.read_bytes() and replacing_kinds(answer) == []


def test_the_signature_changes_no_note(answer, tmp_path):
    write_performance(tmp_path / "plain.mid", tune())
    assert (read_performance(answer).notes == read_performance(tmp_path / "plain.mid").notes).all()


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_by_any_name(answer, link, tmp_path):
    link(answer, tmp_path / "other.mid")
    assert replacing_kinds(answer, [None, tmp_path / "other.mid"]) == []
    assert replacing_kinds(tmp_path / "other.mid", [answer]) == []


def test_what_holds_nothing_may_be_written(tmp_path):
    (tmp_path / "empty").touch()
    for path in (tmp_path / "empty", tmp_path / "new", Path(os.devnull)):
        assert replacing_kinds(path, [Path(os.devnull)]) == [*KINDS]
