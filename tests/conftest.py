"""Real JACK, brokers and servers. Tests that need an absent program skip, but never in CI."""

import os
from contextlib import ExitStack

import pytest

from sideman.tools.harness.processes import Instrument, Jack, Mosquitto, Served, find_program

pytest.register_assert_rewrite("tests.cli", "tests.rehearsal")


def require(*programs):
    for program in programs:
        if not find_program(program):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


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
    require("jackd", "jack_lsp")
    server = running(Jack())
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    return server


@pytest.fixture
def broker(running):
    require("mosquitto", "mosquitto_sub")
    return running(Mosquitto())


@pytest.fixture
def instrument(running, jack):
    """`instrument("Piano")` is a process with the ports "Piano Out:midi" and "Piano In:midi"."""
    return lambda name, **options: running(Instrument(jack, name, **options))


@pytest.fixture
def serve(running, request):
    """`serve(*flags)` starts the server: on JACK if the test has one, and otherwise with no ports.

    It has no page unless given `--web-port`.
    """

    def start(*flags):
        api = "jack" if "jack" in request.fixturenames else "none"
        return running(Served("--api", api, *["--no-web"] * ("--web-port" not in flags), *flags))

    return start
