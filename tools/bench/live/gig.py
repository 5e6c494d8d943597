"""Sideman set up as for a gig, with every output on and its broker frozen, and timed at its ports.

Times at the ports come from the server's MIDI log, which is stamped in JACK's callback and after
each send has returned.
"""

import socket
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import psutil
from numpy.typing import NDArray

from sideman.models.music.midi import CONTROL_CHANGE, NOTE_ON, Message
from sideman.realtime.ports.driver.log import read_log
from sideman.tools.harness.processes import (
    Instrument,
    Jack,
    Mosquitto,
    Served,
    eventually,
    find_program,
    open_web_socket,
)

PERIOD_FRAMES = 64
CUE_PEDAL = 67
CUE_DOWN, CUE_UP = (CONTROL_CHANGE, CUE_PEDAL, 127), (CONTROL_CHANGE, CUE_PEDAL, 0)
SETUP = (
    f"JACK's dummy driver at 48 kHz with periods of {PERIOD_FRAMES} frames; one page "
    "open, JSON lines, OSC, key controllers and recording on, and MQTT to a frozen mosquitto"
)
PONG = bytes.fromhex("8a8000000000")  # without one now and then, the server hangs up
_CONFIG = f"""
controllers.enabled = true
input.bindings = [{{ action = "cue", controller = {CUE_PEDAL} }}]
"""

Floats = NDArray[np.float64]


def can_run() -> bool:
    programs = "jackd", "jack_lsp", "jack_connect", "mosquitto", "mosquitto_sub"
    return all(map(find_program, programs))


@dataclass(frozen=True)
class Gig:
    jack: Jack
    piano: Instrument
    served: Served
    log: Path

    def logged(self, direction: str) -> list[tuple[float, Message]]:
        return [(time_s, sent) for time_s, way, sent in read_log(self.log) if way == direction]

    def cue_latencies_s(self) -> tuple[Floats, Floats]:
        """When each press of the pedal arrived, and how long until the next note had been sent."""
        return waits_s(self.logged("in"), self.logged("out"))

    def lateness_s(self) -> tuple[Floats, Floats]:
        """When each note that was planned ahead was due, and how much later it had been sent."""
        line = [*self.served.events("answer"), *self.served.events("answer_end")]
        parts = self.served.events("part")
        tellings = [
            sorted(line, key=lambda told: (told["time"], told["number"], told["type"])),
            *([told for told in parts if told["part"] == part] for part in ("bass", "chords")),
        ]
        sent_s: dict[int, list[float]] = {}
        for time_s, message in self.logged("out"):
            if message[0] & 0xF0 == NOTE_ON:
                sent_s.setdefault(message[1], []).append(time_s)
        times_s = {pitch: np.array(own) for pitch, own in sent_s.items()}
        rows = [
            (note["time"], offsets_s[np.abs(offsets_s).argmin()])
            for own in tellings
            for told, replacing in pairwise(own)
            for note in told.get("notes", ())
            if told["time"] + 0.001 < note["time"] < replacing["time"]
            for offsets_s in [times_s[note["pitch"]] - note["time"]]
        ]
        due_s, late_s = np.reshape(rows, (-1, 2)).T
        return due_s, late_s


@contextmanager
def gig(sockets: int = 1) -> Iterator[Gig]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        jack, broker = stack.enter_context(Jack(PERIOD_FRAMES)), stack.enter_context(Mosquitto())
        piano = stack.enter_context(Instrument(jack, "Piano"))
        osc = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        osc.bind(("127.0.0.1", 0))
        log = folder / "midi.log"
        (folder / "config.toml").write_text(f"midi.log = '{log}'\n{_CONFIG}")
        flags = f"--api jack --seed 1 --record --web-port 0 --mqtt {broker.url}".split()
        served = Served(
            *flags,
            f"--osc=127.0.0.1:{osc.getsockname()[1]}",
            environment=jack.environment | {"SIDEMAN_HOME": str(folder)},
        )
        stack.enter_context(served)
        for _ in range(sockets):
            page = open_web_socket(served.ready["page_url"])
            threading.Thread(target=_watch_page, args=(page,), daemon=True).start()
        eventually(lambda: broker.retained("sideman/status"))
        broker.freeze()
        yield Gig(jack, piano, served, log)


def _watch_page(page: socket.socket) -> None:
    """Until the server hangs up, as it also would on a socket that was silent for long."""
    with page, suppress(OSError):
        while page.recv(2**16):
            page.sendall(PONG)
            time.sleep(1)


def waits_s(
    played: list[tuple[float, Message]], answered: list[tuple[float, Message]]
) -> tuple[Floats, Floats]:
    """When each cue was played, and how long it was until the next note."""
    cues_s = np.array([time_s for time_s, message in played if message == CUE_DOWN])
    notes_s = np.array(
        [time_s for time_s, sent in answered if sent[0] & 0xF0 == NOTE_ON] + [np.inf]
    )
    return cues_s, notes_s[np.searchsorted(notes_s, cues_s)] - cues_s


def processes_of(served: Served) -> list[psutil.Process]:
    server = psutil.Process(served.process.pid)
    return [server, *server.children()]


def memory_mb(processes: list[psutil.Process]) -> float:
    """All that is resident, but for JACK's own buffers, which it maps into every client."""
    if sys.platform != "linux":
        return round(sum(process.memory_info().rss for process in processes) / 1e6, 1)
    regions = (region for process in processes for region in process.memory_maps())
    return round(sum(own.rss for own in regions if "/dev/shm/jack" not in own.path) / 1e6, 1)


def percentiles_ms(times_s: Floats) -> list[float | None]:
    """The median, the 99th percentile and the worst."""
    if not len(times_s):
        return [None] * 3
    return [round(1000 * float(own), 2) for own in np.percentile(times_s, [50, 99, 100])]
