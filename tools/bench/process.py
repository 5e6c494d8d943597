"""Timing a whole program, as a user runs it."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

SIDEMAN = Path(sys.executable).with_name("sideman")

_MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10  # bytes there, kilobytes on Linux


class Cost(NamedTuple):
    taken_s: float
    peak_mb: float | None  # Windows does not say


def run_timed(*command: object, environment: Mapping[str, str] | None = None) -> Cost:
    """Through a small process in between, since a child's peak memory starts at its parent's."""
    timed = subprocess.run(
        [sys.executable, "-I", __file__, *map(str, command)],
        capture_output=True,
        env={**os.environ, **(environment or {})},
    )
    if timed.returncode:
        raise RuntimeError(f"{command[:3]} failed: {timed.stderr.decode(errors='replace')}")
    return Cost(*json.loads(timed.stdout))


def _cost(command: list[str]) -> Cost:
    started_s = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    taken_s = time.perf_counter() - started_s
    if sys.platform == "win32":
        return Cost(taken_s, None)
    import resource

    return Cost(taken_s, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / _MAXRSS_PER_MB)


if __name__ == "__main__":
    print(json.dumps(_cost(sys.argv[1:])))
