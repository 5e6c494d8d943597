import os
from importlib.metadata import version

from tests.cli import refusal, sideman
from tests.music import cadence, saved


def test_version():
    assert sideman("--version").stdout.strip() == version("sideman")


def test_a_mistyped_command_or_flag_names_the_nearest():
    assert "styles" in refusal("stlyes")
    assert "--input" in refusal("--inptu", "Piano")


def test_a_name_that_the_console_cannot_show_is_escaped(tmp_path):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    result = sideman("key", saved(tmp_path / "ピ.mid", cadence()), env=environment)
    assert "\\u30d4.mid: C major" in result.stdout
