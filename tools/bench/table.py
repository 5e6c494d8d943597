"""What every benchmark returns, and how it times a call."""

import textwrap
import time
from collections.abc import Callable
from enum import IntEnum
from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from sideman.models.errors import SidemanError
from sideman.models.files.storage import read_text

Choice = TypeVar("Choice")


class Size(IntEnum):
    TINY = 0  # shows only that a benchmark runs
    USUAL = 1
    FULL = 2

    def pick(self, tiny: Choice, usual: Choice, full: Choice) -> Choice:
        return (tiny, usual, full)[self]


class Table(msgspec.Struct, frozen=True):
    title: str
    method: str  # enough to repeat the measurement
    columns: list[str]  # with their units
    rows: list[list[str | float | None]]  # None where a peer is not installed

    def __post_init__(self) -> None:
        for row in self.rows:  # msgspec encodes no numpy number
            row[:] = [value.item() if isinstance(value, np.generic) else value for value in row]

    def cells(self) -> list[list[str]]:
        return [[_written(value) for value in row] for row in self.rows]

    def wrapped_method(self) -> str:
        return textwrap.fill(self.method, 100, break_on_hyphens=False)


def read_tables(path: Path) -> list[Table]:
    try:
        saved = msgspec.json.decode(read_text(path, 2**20), type=dict[str, list[Table]])
        return saved["tables"]
    except (msgspec.DecodeError, KeyError) as error:
        raise SidemanError(f"{path} is not what `sideman bench --json` prints.") from error


def _written(value: str | float | None) -> str:
    if value is None or isinstance(value, str):
        return "–" if value is None else value
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def timings_s(call: Callable[[], object], repeats: int) -> NDArray[np.float64]:
    """How long each of `repeats` calls took, after one more that warms caches."""
    call()
    taken_s = np.empty(repeats)
    for repeat in range(repeats):
        started_s = time.perf_counter()
        call()
        taken_s[repeat] = time.perf_counter() - started_s
    return taken_s
