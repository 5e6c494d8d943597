"""Real JACK, brokers and servers. Tests that need an absent program skip, but never in CI."""

import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from sideman.tools.harness.processes import Instrument, Jack, Mosquitto, Served, find_program

pytest.register_assert_rewrite("tests.cli", "tests.rehearsal")

OPTIONAL_PROGRAMS = ("jack", "mosquitto", "openssl", "chromium", "firefox")  # as their names begin

_required = set()


def require(*programs):
    _required.update(programs)
    for program in programs:
        if not find_program(program):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


@pytest.fixture(autouse=True)
def only_required_programs(monkeypatch):
    """A test that would fail without an optional program fails with it too, until it says so."""
    start = subprocess.Popen.__init__

    def checked(process, args, *rest, **options):
        name = Path(args[0]).name if isinstance(args, list | tuple) else ""
        if name.startswith(OPTIONAL_PROGRAMS) and name not in _required:
            pytest.fail(f"Call require({name!r}) first, so that this test skips without it.")
        start(process, args, *rest, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", checked)
    yield
    _required.clear()


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test sees the user's own config, presets or takes, nor their JACK."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("SIDEMAN_HOME", str(folder))
    monkeypatch.setenv("JACK_DEFAULT_SERVER", f"absent-{os.getpid()}")
    return folder


@pytest.fixture
def running():
    """Call it on a process to have that stopped after the test, the latest first."""
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def jack(running, monkeypatch):
    require("jackd", "jack_lsp", "jack_connect")
    server = running(Jack())
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    return server


@pytest.fixture
def broker(running):
    require("mosquitto", "mosquitto_sub", "mosquitto_pub")
    return running(Mosquitto())


@pytest.fixture
def instrument(running, jack):
    """`instrument("Piano")` is a process with the ports "Piano Out:midi" and "Piano In:midi"."""
    return lambda name, **options: running(Instrument(jack, name, **options))


@pytest.fixture
def serve(running, request, home):
    """`serve(*flags)` starts the server: on JACK if the test has one, and otherwise with no ports.

    It has no page unless given `--web-port`. On JACK, controller 67 is the cue pedal.
    """

    def start(*flags):
        api = "jack" if "jack" in request.fixturenames else "none"
        if api == "jack":
            pedal = home / "cue-pedal.toml"
            pedal.write_text('input.bindings = [{ action = "cue", controller = 67 }]')
            flags = ("--preset", pedal, *flags)
        return running(Served("--api", api, *["--no-web"] * ("--web-port" not in flags), *flags))

    return start


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """JACK clients of one name cannot open at the same moment, even on different servers."""
    for item in items:
        if "jack" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("jack"))
