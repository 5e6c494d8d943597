"""Long runs, in which a leak, a drift or a hung note would show."""

import time
from collections.abc import Iterator

import numpy as np
import psutil

from sideman.models.music.midi import CONTROL_CHANGE, DAMPER, NOTE_OFF, NOTE_ON, Message
from sideman.models.music.performance import Performance
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.input.wiring import Binding, Wiring
from sideman.realtime.engine.opening import Opening
from sideman.realtime.server.demo import demo
from sideman.realtime.server.file_player import timed_messages
from sideman.realtime.server.model_store import ModelStore
from sideman.realtime.takes.replay import replay_messages
from sideman.tools.bench.live import gig
from sideman.tools.bench.live.gig import CUE_DOWN, CUE_UP, percentiles_ms
from sideman.tools.bench.table import Size, Table

_PARTS = 4  # of a run, each with a row of its own
_MATERIAL = (
    "The player plays the demo's phrases in random keys and tempi, with the damper, and ends each "
    "with the cue pedal or a pause; they often come back in before the answer is over"
)


def measure(size: Size) -> list[Table]:
    tables = [replay_soak(hours=size.pick(0.05, 1, 10))]
    return [*tables, live_soak(minutes=size.pick(0.02, 1, 20))] if gig.can_run() else tables


def playing(for_s: float) -> Iterator[tuple[float, Message]]:
    random, notes = np.random.default_rng(0), demo().notes
    phrases = np.split(notes, np.flatnonzero(np.diff(notes["onset_s"]) > 5) + 1)
    start_s = 0.0
    while start_s < for_s:
        phrase = phrases[random.integers(len(phrases))][: random.integers(8, 50)].copy()
        first_s, stretch = phrase["onset_s"][0], random.uniform(0.5, 1.1)
        for edge in ("onset_s", "release_s"):
            jitter_s = random.uniform(0, 0.01, len(phrase))
            phrase[edge] = start_s + stretch * (phrase[edge] - first_s) + jitter_s
        phrase["pitch"] += random.integers(-6, 6)
        performance = Performance(phrase)
        yield start_s, (CONTROL_CHANGE, DAMPER, 127)
        yield from timed_messages(performance.messages())
        yield performance.end_s, (CONTROL_CHANGE, DAMPER, 0)
        if random.random() < 0.75:
            yield performance.end_s + 0.05, CUE_DOWN
            yield performance.end_s + 0.2, CUE_UP
        start_s = performance.end_s + random.uniform(1, 5)


def replay_soak(hours: float) -> Table:
    part_s, process = 3600 * hours / _PARTS, psutil.Process()
    rows: list[list[str | float | None]] = []

    def timed() -> Iterator[tuple[float, Message]]:
        cues_s: list[float] = []
        busy_s, count = 0.0, 0
        for time_s, message in playing(3600 * hours + 10):
            given_s = time.perf_counter()
            yield time_s, message
            taken_s = time.perf_counter() - given_s
            busy_s, count = busy_s + taken_s, count + 1
            cues_s += [taken_s] * (message == CUE_DOWN)
            if time_s >= part_s * (len(rows) + 1):
                costs = round(1e6 * busy_s / count, 1), *percentiles_ms(np.array(cues_s))[:2]
                rows.append([round(time_s / 3600, 2), count, *costs, gig.memory_mb([process])])
                cues_s, busy_s, count = [], 0.0, 0

    models = ModelStore("default").models({})
    wiring = Wiring(bindings=(Binding("cue", controller=gig.CUE_PEDAL),))
    answers, count = replay_messages(timed(), Opening(1, Controls()), wiring, models)
    longest_s = (answers.notes["release_s"] - answers.notes["onset_s"]).max()
    return Table(
        f"{hours:g} h through replay",
        f"{_MATERIAL}. There were {count:,} answers of {len(answers.notes):,} notes, none "
        f"longer than {longest_s:.1f} s. The answers are kept for writing, at 24 bytes a note.",
        ["To (h)", "Messages", "Each (µs)", "Cue p50 (ms)", "Cue p99 (ms)", "Memory (MB)"],
        rows,
    )


def live_soak(minutes: float) -> Table:
    part_s = 60 * minutes / _PARTS
    with gig.gig() as stage:
        stage.served.command("set", controls={"on_beat": False})
        stage.piano.play(playing(60 * minutes))
        processes, memories_mb = gig.processes_of(stage.served), []
        for _ in range(_PARTS):
            time.sleep(part_s)
            memories_mb.append(gig.memory_mb(processes))
        # Only the engine's own endings count, so this is judged before the server's last reset.
        stage.served.command("set", controls={"mute": True})
        time.sleep(1)
        heard = stage.piano.heard
        (cues_s, waits_s), (due_s, late_s) = stage.cue_latencies_s(), stage.lateness_s()
    rows: list[list[str | float | None]] = []
    for part, memory_mb in enumerate(memories_mb):
        waits = waits_s[(cues_s // part_s == part) & (waits_s < np.inf)]
        lates = np.abs(late_s[due_s // part_s == part])
        timings = *percentiles_ms(waits)[:2], *percentiles_ms(lates)[:2]
        rows.append([(part + 1) * part_s / 60, len(waits), *timings, memory_mb])
    begun = sum(message[0] & 0xF0 == NOTE_ON for message in heard)
    return Table(
        f"{minutes:g} min live",
        f"{gig.SETUP}. {_MATERIAL}. Of {begun:,} notes that the synth heard begin, "
        f"{_never_ended(heard)} hung.",
        [
            "To (min)",
            "Cues",
            "Cue p50 (ms)",
            "Cue p99 (ms)",
            "Late p50 (ms)",
            "Late p99 (ms)",
            "Memory (MB)",
        ],
        rows,
    )


def _never_ended(heard: list[Message]) -> int:
    """Counted one for one, so that a later note of the same pitch cannot hide a lost release."""
    kinds = [message[0] & 0xF0 for message in heard]
    return kinds.count(NOTE_ON) - kinds.count(NOTE_OFF)
