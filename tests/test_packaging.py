"""The wheel must hold everything, and work away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.music import cadence, saved

CHECKOUT = Path(__file__).parents[1]
SHIPPED_FOLDERS = ("configs", "models", "realtime", "tools", "trained")


def python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy, since a build leaves files behind and would ship those of an earlier one."""
    copy = tmp_path_factory.mktemp("source")
    for folder in SHIPPED_FOLDERS:
        litter = shutil.ignore_patterns("__pycache__", ".*")
        shutil.copytree(CHECKOUT / folder, copy / folder, ignore=litter)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / name, copy)
    return copy


@pytest.fixture(scope="module")
def wheel(source):
    python("from setuptools.build_meta import build_wheel; build_wheel('dist')", cwd=source)
    (path,) = source.glob("dist/*.whl")
    with zipfile.ZipFile(path) as archive:
        yield archive


def test_the_wheel_holds_every_file_under_the_one_name(source, wheel):
    files = (path for folder in SHIPPED_FOLDERS for path in (source / folder).rglob("*"))
    expected = {
        f"sideman/{path.relative_to(source).as_posix()}" for path in files if path.is_file()
    }
    assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected


def test_the_wheel_names_a_key_outside_the_checkout(wheel, tmp_path):
    wheel.extractall(tmp_path / "site")
    saved(tmp_path / "cadence.mid", cadence("Eb major", times=4))
    run_command = (
        "from importlib.metadata import distribution;"
        "(command,) = distribution('sideman').entry_points.select(group='console_scripts');"
        "main = command.load(); print(main.__code__.co_filename, flush=True); main()"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    output = python(run_command, "key", "cadence.mid", "--json", cwd=tmp_path, env=environment)
    origin, report = output.splitlines()
    assert Path(origin).is_relative_to(tmp_path / "site")
    assert json.loads(report)["key"] == "Eb major"
