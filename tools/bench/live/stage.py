"""How quickly the live server starts, how little it needs, and how promptly it plays."""

import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from http import HTTPStatus
from http.client import HTTPConnection

import numpy as np
import psutil

from sideman.models.music.midi import NOTE_OFF, NOTE_ON, Message
from sideman.tools.bench.live import gig
from sideman.tools.bench.live.gig import CUE_DOWN, CUE_UP, Floats, Gig, percentiles_ms
from sideman.tools.bench.table import Size, Table
from sideman.tools.harness.processes import Instrument, Jack, Served, eventually, free_port

_NOTE_S, _TRIAL_S = 0.012, 0.2
_LONGEST_LAUNCH_S = 120.0
_SCALE = (60, 62, 64, 65, 67, 69, 71, 72)


def measure(size: Size) -> list[Table]:
    if not gig.can_run():
        return []
    return [
        _latency(size.pick(2, 100, 400)),
        _footprint(size.pick(1, 3, 7), size.pick(0.1, 10, 10)),
        _launches(size.pick((False,), (True, False), (True, False))),
    ]


def time_cues(stage: Gig, count: int) -> Floats:
    """Seconds from each pedal cue's arrival until the first note of its answer has been sent."""
    controls = {"cue": "manual", "on_beat": False, "length_beats": 16}
    stage.served.command("set", controls=controls)
    stage.served.wait_for("status", lambda status: not status["controls"]["on_beat"])
    pick = random.Random(0)
    timed: list[tuple[float, Message]] = []
    for trial in range(count):
        start_s = trial * _TRIAL_S
        for number in range(8):
            onset_s, pitch = start_s + number * _NOTE_S, pick.choice(_SCALE)
            timed += [(onset_s, (NOTE_ON, pitch, 80)), (onset_s + 0.01, (NOTE_OFF, pitch, 0))]
        cue_s = start_s + 0.14 + pick.uniform(0, 0.01)  # at any point in JACK's period
        timed += [(cue_s, CUE_DOWN), (cue_s + 0.03, CUE_UP)]
    stage.piano.play(timed)
    time.sleep(count * _TRIAL_S + 0.5)
    return stage.cue_latencies_s()[1]


def _latency(count: int) -> Table:
    with gig.gig() as stage:
        cues_s = time_cues(stage, count)
        round_trips_s = gig.waits_s(stage.piano.timed("played"), stage.piano.timed("heard"))[1]
        lateness_s = _time_scheduled_notes(stage, count * _TRIAL_S / 4)
        stage.served.stop()
        echoes_s = _time_echoes(stage, count)
    rows = {
        "Pedal cue's arrival to first note sent": cues_s,
        "Scheduled note's distance from its time": np.abs(lateness_s),
        "Port to port: pedal to first note": round_trips_s,
        "Port to port: a bare echo in Python": echoes_s,
    }
    return Table(
        "Live timing",
        f"{gig.SETUP}. Each cue follows eight notes and gets 16 beats, with beat alignment off. "
        "Scheduled notes are a loop at 400 beats a minute, with bass and chords, and the player "
        "playing over it.",
        ["Path", "Count", "p50 (ms)", "p99 (ms)", "Worst (ms)"],
        [[path, len(times_s), *percentiles_ms(times_s)] for path, times_s in rows.items()],
    )


def _time_scheduled_notes(stage: Gig, for_s: float) -> Floats:
    controls = {"pulse": "fixed", "tempo_bpm": 400, "overlap": True, "loop": True, "density": 1}
    stage.served.command("stop")
    stage.served.command("set", controls=controls | {"accompany": "answers", "split": 1})
    stage.served.command("cue")
    stage.piano.play(
        (number / 20, (NOTE_OFF if number % 2 else NOTE_ON, _SCALE[number // 2 % 8] - 24, 50))
        for number in range(round(20 * for_s))
    )
    time.sleep(for_s)
    stage.served.command("stop")
    time.sleep(0.5)
    return stage.lateness_s()[1]


def _time_echoes(stage: Gig, count: int) -> Floats:
    pick = random.Random(0)
    with Instrument(stage.jack, "Echo", echo_delay_s=0):
        for ports in (("Piano Out:midi", "Echo In:midi"), ("Echo Out:midi", "Piano In:midi")):
            stage.jack.connect(*ports)
        stage.piano.lines.clear()
        stage.piano.play((n / 50 + pick.uniform(0, 0.01), CUE_DOWN) for n in range(1, count + 1))
        time.sleep(count / 50)
        eventually(lambda: len(stage.piano.heard) == count)
    played_s, heard_s = ([s for s, _ in stage.piano.timed(verb)] for verb in ("played", "heard"))
    return np.array(heard_s, np.float64) - np.array(played_s, np.float64)


def _footprint(launches: int, idle_s: float) -> Table:
    with (
        Jack(gig.PERIOD_FRAMES) as jack,
        Instrument(jack, "Piano") as piano,
        tempfile.TemporaryDirectory() as home,
    ):
        environment = jack.environment | {"SIDEMAN_HOME": home}
        ready_s = []
        for launch in range(launches + 1):  # the first may have to compile
            launched_s = time.perf_counter()
            with Served("--api", "jack", "--web-port", 0, environment=environment) as served:
                ready_s.append(time.perf_counter() - launched_s)
                if launch == launches:
                    idle = _idle(served, piano, idle_s)
    return Table(
        "Starting and idling",
        f"`sideman` with its page and a keyboard, on JACK with periods of {gig.PERIOD_FRAMES} "
        f"frames, with kernels cached: the median of {launches} launches, then {idle_s:g} s of "
        "silence. The server and its port process are added together. JACK wakes any program's "
        "ports in every period, as a bare input and output show. It also maps its own buffers "
        "into every client, and the last column counts those too.",
        [
            "Launch to ready (s)",
            "Idle (% of a core)",
            "Bare ports (%)",
            "Resident memory (MB)",
            "With JACK's (MB)",
        ],
        [[round(float(np.median(ready_s[1:])), 2), *idle]],
    )


def _launches(cache_empty: tuple[bool, ...]) -> Table:
    rows: list[list[str | float | None]] = []
    for is_first in cache_empty:
        with tempfile.TemporaryDirectory() as home, ThreadPoolExecutor(1) as thread:
            environment = {"SIDEMAN_HOME": home} | ({"NUMBA_CACHE_DIR": home} if is_first else {})
            port, launched_s = free_port(), time.perf_counter()
            page = thread.submit(eventually, partial(_page_loaded_s, port), _LONGEST_LAUNCH_S)
            with Served("--api", "none", "--web-port", port, environment=environment):
                ready_s = time.perf_counter()
                times_s = page.result() - launched_s, ready_s - launched_s
        rows.append(["First" if is_first else "Later", *times_s])
    method = "One launch each, with no MIDI ports. The first has to compile its kernels."
    return Table("Launching", method, ["Launch", "Page up (s)", "Ready (s)"], rows)


def _page_loaded_s(port: int) -> float | None:
    with suppress(OSError), closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", "/")
        if connection.getresponse().status == HTTPStatus.OK:
            return time.perf_counter()
    return None


def _idle(served: Served, piano: Instrument, idle_s: float) -> tuple[float, ...]:
    time.sleep(1)
    own, bare = gig.processes_of(served), [psutil.Process(piano.process.pid)]
    before_s = np.array([_cpu_s(own), _cpu_s(bare)])
    time.sleep(idle_s)
    percents = 100 * (np.array([_cpu_s(own), _cpu_s(bare)]) - before_s) / idle_s
    all_mb = round(sum(process.memory_info().rss for process in own) / 1e6, 1)
    return *percents.round(1).tolist(), gig.memory_mb(own), all_mb


def _cpu_s(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)
