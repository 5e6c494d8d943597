"""`$GUEST` is a command that starts another system's Python, and needs `$GUEST_ENVIRONMENT`."""

import json
import os
import shlex
import signal
import subprocess
from contextlib import ExitStack

import pytest

_SIDEMAN = "from sideman.tools.cli import main; main()"


class Guest:
    def __init__(self, folder, closing):
        self._folder, self._closing = folder, closing

    def python(self, script, *arguments):
        """Under Wine, all three streams must be pipes."""
        own = dict(pair.split("=", 1) for pair in shlex.split(os.environ["GUEST_ENVIRONMENT"]))
        process = subprocess.Popen(
            [*shlex.split(os.environ["GUEST"]), "-c", script, *arguments],
            cwd=self._folder,
            env=os.environ | own | {"SIDEMAN_HOME": "home"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self._closing.callback(process.kill)
        return process

    def output(self, script, *arguments):
        process = self.python(script, *arguments)
        printed, complaint = process.communicate()
        assert process.returncode == 0, complaint
        return json.loads(printed)

    def sideman(self, *arguments):
        return self.output(_SIDEMAN, *arguments, "--json")

    def serve(self, *flags):
        return GuestServer(self.python(_SIDEMAN, "serve", "--json", "--no-browser", *flags))


class GuestServer:
    def __init__(self, process):
        self._process, self.warnings = process, []

    def command(self, kind, **fields):
        print(json.dumps({"type": kind, **fields}), file=self._process.stdin, flush=True)

    def wait_for(self, kind, test=bool):
        for event in map(json.loads, self._process.stdout):
            if event["type"] == "warning":
                self.warnings.append(event["message"])
            if event["type"] == kind and test(event):
                return event
        pytest.fail(f"No {kind} came: {self._process.stderr.read()}")

    def stop(self):
        self._process.send_signal(signal.SIGINT)
        return self._process.wait(60)  # Wine's services hold its pipes open


@pytest.fixture
def guest(tmp_path):
    with ExitStack() as closing:
        yield Guest(tmp_path, closing)
