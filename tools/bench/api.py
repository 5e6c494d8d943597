"""The Python API, as another program calls it."""

import sys
from functools import partial

import numpy as np

from sideman.models.music.midi import NOTE_OFF, NOTE_ON
from sideman.models.music.performance import Performance
from sideman.realtime import api
from sideman.realtime.server.demo import demo
from sideman.tools.bench.process import run_timed
from sideman.tools.bench.table import Size, Table, timings_s

_MESSAGES = 1000


def measure(size: Size) -> list[Table]:
    short, times = demo(), size.pick(2, 100, 100)
    rows: list[list[str | float | None]] = []
    for music in (short, _repeated(short, times)):
        for call in (api.track_key, api.answer):
            taken_s = np.median(timings_s(partial(call, music), size.pick(1, 3, 15)))
            rows.append([f"{call.__name__}, {len(music.notes):,} notes", _ms(taken_s)])
    rows.append(["key_listener, each message", _ms(timings_s(_listen, 3).min() / _MESSAGES)])
    importing = run_timed(sys.executable, "-c", "import sideman.realtime.api")
    rows.append(["Starting Python and importing it", _ms(importing.taken_s)])
    method = f"The demo's notes, once and {times} times over; kernels cached."
    return [Table("The Python API", method, ["Call", "Time (ms)"], rows)]


def _repeated(music: Performance, times: int) -> Performance:
    notes = np.tile(music.notes, times)
    for field in ("onset_s", "release_s"):
        notes[field] += music.end_s * np.repeat(np.arange(times), len(music.notes))
    return Performance(notes)


def _listen() -> None:
    listener = api.key_listener()
    for number in range(_MESSAGES):
        listener.hear(number / 10, NOTE_OFF if number % 2 else NOTE_ON, 60 + number // 2 % 12, 80)


def _ms(time_s: float) -> float:
    return float(f"{1000 * time_s:.3g}")
