import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import psutil
import pytest

from sideman.models.errors import SidemanError
from sideman.realtime.engine.commands import Cue
from sideman.tools.harness.processes import eventually
from tests.publishing import built, heard, publishing

SAMPLE = Path(__file__).parents[3] / "docs" / "sample-plugin"

UNRULY = """
import os
from sideman.realtime.engine.commands import Cue

class Unruly:
    def __init__(self, act):
        self.act = act

    async def run(self, feed):
        print("chatter")
        feed.send(Cue())
        feed.notify("Hello.")
        feed.warn(f"pid {os.getpid()}")
        if self.act == "raise":
            raise KeyError("oops")
        if self.act == "crash":
            os._exit(3)
        sum(range(10**18))  # never gives up the interpreter's lock
"""


@pytest.fixture
def site_packages(tmp_path, monkeypatch):
    folder = tmp_path / "site-packages"
    folder.mkdir()
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    return folder


@pytest.fixture
def unruly(site_packages):
    (site_packages / "unruly.py").write_text(UNRULY)
    metadata = site_packages / "unruly-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: unruly\n")
    (metadata / "entry_points.txt").write_text("[sideman.outputs]\nunruly = unruly:Unruly\n")
    return lambda **options: built(plugins={"unruly": options}).outputs


def test_the_sample_installed_as_its_own_package_receives_events(site_packages, tmp_path):
    source = shutil.copytree(SAMPLE, tmp_path / "source")
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site_packages)

    overlay = tmp_path / "key.txt"
    with publishing(built(plugins={"key-file": {"path": str(overlay)}}).outputs) as station:
        station.publish(heard("Eb major"))
        assert eventually(lambda: overlay.exists() and overlay.read_text()) == "Eb major"
        assert station.warnings == []


def test_one_that_raises_is_reported_and_its_prints_stay_off_stdout(unruly, capfd):
    with publishing(unruly(act="raise")) as station:
        assert station.command() == Cue()
        assert station.warning("stopped") == "The unruly plug-in has stopped: KeyError: 'oops'."
        assert station.notices == ["Hello."]
    assert capfd.readouterr().out == ""


def test_one_that_crashes_is_reported(unruly):
    with publishing(unruly(act="crash")) as station:
        eventually(lambda: station.publish(heard("C major")) or len(station.warnings) > 1)
        assert station.warning("status 3")


def test_one_that_seizes_the_interpreter_holds_up_nothing_and_is_ended(unruly):
    with publishing(unruly(act="spin")) as station:
        pid = int(station.warning("pid").split()[1])
        assert station.command() == Cue()
    eventually(lambda: not psutil.pid_exists(pid))


def test_a_mistyped_option_or_name_is_named(unruly):
    with publishing(unruly(akt="raise")) as station:
        assert station.warning("akt")
    with pytest.raises(SidemanError, match=r"no plug-in named 'unruli' \(installed: unruly\)"):
        built(plugins={"unruli": {}})
