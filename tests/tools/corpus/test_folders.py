import os
from pathlib import Path

import pytest

from sideman.models.errors import SidemanError
from sideman.realtime.midi_file.files import read_performance
from sideman.tools.corpus.folders import (
    Piece,
    find_midi_files,
    read_each,
    read_labelled,
    read_pieces,
    split_by_group,
)
from tests.music import labelled_folder, saved, tune


def test_search_goes_into_folders_and_past_litter(tmp_path):
    music = ["a.MID", "b é.kar", "live.mid/2/c.midi"]
    for name in [*music, "._a.MID", "__MACOSX/a.mid", ".Trash/d.mid", "notes.txt"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "live.mid/loop").symlink_to(tmp_path)
    found = find_midi_files([tmp_path, Path("named.txt")])
    assert found == [*(tmp_path / name for name in music), Path("named.txt")]


def test_pieces_include_nested_labels_and_unlabelled_files(tmp_path):
    labelled_folder(tmp_path / "reels", count=2)
    saved(tmp_path / "reels/new.mid", tune())
    assert [piece.is_labelled for piece in read_pieces(tmp_path)] == [True, True, False]
    assert len(read_labelled(tmp_path / "reels")) == 2
    with pytest.raises(SidemanError, match=r"has no labels\.csv; .* such as .*reels"):
        read_labelled(tmp_path)


def test_a_file_labelled_under_another_name_is_one_piece(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("set").mkdir()
    for name in ("set/a.mid", "set/b.mid", "b.mid"):
        Path(name).touch()
    rows = f"file,key\n{tmp_path}/set/a.mid,C\n../set/a.mid,C\n../b.mid,D"
    Path("set/labels.csv").write_text(rows, encoding="utf-8")
    pieces = [(piece.path.as_posix(), piece.is_labelled) for piece in read_pieces(Path("set"))]
    assert pieces == [("set/a.mid", True), ("set/../b.mid", True), ("set/b.mid", False)]


def test_a_forbidden_subfolder_is_named_and_passed_over(tmp_path, monkeypatch, capsys):
    def scan(folder, scandir=os.scandir):
        if folder.endswith("lost+found"):
            raise PermissionError(13, "Permission denied", folder)
        return scandir(folder)

    (tmp_path / "lost+found").mkdir()
    (tmp_path / "a.mid").touch()
    monkeypatch.setattr(os, "scandir", scan)
    assert find_midi_files([tmp_path]) == [tmp_path / "a.mid"]
    monkeypatch.undo()
    assert "lost+found: Permission denied" in capsys.readouterr().err


@pytest.mark.parametrize("find", [read_pieces, lambda path: find_midi_files([path])])
def test_a_name_that_cannot_be_looked_up_is_refused_in_words(find):
    with pytest.raises(SidemanError, match="Cannot read long"):
        list(read_each(find(Path("long" * 99)), read_performance))


def test_a_folder_with_nothing_to_read_is_refused(tmp_path):
    with pytest.raises(SidemanError, match="no MIDI files"):
        read_pieces(tmp_path)
    with pytest.raises(SidemanError, match=r"absent: No such file"):
        read_labelled(tmp_path / "absent")
    saved(tmp_path / "a.mid", tune())
    with pytest.raises(SidemanError, match=r"has no labels\.csv; add one"):
        read_labelled(tmp_path)


def test_a_bad_file_never_stops_a_batch_and_is_listed_at_its_end(tmp_path, capsys):
    good = saved(tmp_path / "good.mid", tune())
    batch = read_each([tmp_path / "bad.mid", good], read_performance)
    assert next(batch)[0] == good
    assert "bad.mid" not in capsys.readouterr().err
    assert list(batch) == []
    assert "bad.mid" in capsys.readouterr().err


def test_a_batch_fails_at_its_end_if_strict_or_if_nothing_was_read(tmp_path, capsys):
    good, bad, worse = saved(tmp_path / "good.mid", tune()), Path("bad.mid"), Path("worse.mid")
    batch = read_each([bad, good], read_performance, strict=True)
    assert next(batch)[0] == good
    with pytest.raises(SidemanError, match=r"bad\.mid"):
        next(batch)
    with pytest.raises(SidemanError, match=r"worse\.mid"):
        list(read_each([Piece(bad, ""), Piece(worse, "")], read_performance))
    assert capsys.readouterr().err.count("bad.mid") == 1


def test_no_work_straddles_a_split():
    pieces = [Piece(Path(f"{number}.mid"), f"work {number % 200}") for number in range(600)]
    training, validation = split_by_group(pieces, 0.2)
    assert len(training) + len(validation) == 600 and 80 < len(validation) < 160
    assert not {piece.group for piece in training} & {piece.group for piece in validation}
