"""Running the command line as a user does."""

import json
import subprocess
import sys
from pathlib import Path

SIDEMAN = str(Path(sys.executable).with_name("sideman"))


def sideman(*arguments, **options):
    command = [SIDEMAN, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def json_lines(*arguments, **options):
    """What a command that must succeed prints with `--json`."""
    result = sideman(*arguments, "--json", **options)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def refusal(*arguments, **options):
    """The one sentence with which a command must refuse."""
    result = sideman(*arguments, **options)
    assert result.returncode == 2, result.stderr
    (sentence,) = result.stderr.splitlines()
    return sentence
