"""Timing a whole program, as a user runs it."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

SIDEMAN = Path(sys.executable).with_name("sideman")

_MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10  # bytes there, kilobytes on Linux


class Cost(NamedTuple):
    taken_s: float
    peak_mb: float | None  # Windows does not say


def run_timed(*command: object, environment: Mapping[str, str] | None = None) -> Cost:
    with TemporaryFile() as errors:
        started_s, peak_mb = time.perf_counter(), None
        process = subprocess.Popen(
            list(map(str, command)),
            stdout=subprocess.DEVNULL,
            stderr=errors,
            env={**os.environ, **(environment or {})},
        )
        if sys.platform != "win32":
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            peak_mb = usage.ru_maxrss / _MAXRSS_PER_MB
        if process.wait():
            errors.seek(0)
            raise RuntimeError(f"{command[:3]} failed: {errors.read().decode(errors='replace')}")
        return Cost(time.perf_counter() - started_s, peak_mb)
