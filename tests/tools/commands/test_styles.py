"""The player's own styles, and Sideman's folder, from the command line."""

import shutil

import pytest

from sideman.trained.catalogue import find_style, free_style_name, new_style_file
from tests.cli import json_lines, refusal


def test_the_players_styles_are_listed_and_found_by_name_and_stray_files_are_not(home):
    shutil.copy(find_style("jazz"), path := new_style_file("Blues 12/8"))
    (home / "styles" / "._x.safetensors").write_bytes(b"\0\5\26\7")
    (home / "styles" / "cut.safetensors").write_bytes(b"")
    (listed,) = json_lines("styles")
    assert [style["name"] for style in listed[-2:]] == ["Blues 12/8", "cut"]
    assert "cut.safetensors" in listed[-1]["description"]
    assert not any(style["name"].startswith(".") for style in listed)
    assert find_style("blues 12/8") == path
    assert [*map(free_style_name, ["Blues 12/8", "Auto", "x "])] == ["Blues 12/8 2", "Auto 2", "x"]


@pytest.mark.parametrize("command", [["serve", "--api", "none", "--no-web"], ["styles"]])
def test_a_home_folder_that_cannot_be_read_is_named(command, home, monkeypatch):
    # No permission stops root, under which tests often run, so this one is too long to open.
    monkeypatch.setenv("SIDEMAN_HOME", str(unreadable := home / ("x" * 300)))
    assert refusal(*command).startswith(f"Cannot read {unreadable}")
    assert find_style("jazz").is_file()
