"""A process that stands for a keyboard and a synth on JACK: `instrument NAME [ECHO_DELAY_S]`.

Each line of stdin is a JSON list of `[time, bytes]` to play from "NAME Out". What it plays, and
what "NAME In" hears, is printed as `["played" or "heard", time, bytes]`.
"""

import json
import os
import queue
import signal
import sys
import threading
import time
from contextlib import suppress

import rtmidi

from sideman.realtime.ports.driver.priority import PORTS_PRIORITY, hurry


def main(name: str, echo_delay_s: float | None) -> None:
    hurry(PORTS_PRIORITY, with_new_threads=True)
    log: queue.SimpleQueue[object] = queue.SimpleQueue()
    to_play: queue.SimpleQueue[tuple[float, list[int]]] = queue.SimpleQueue()
    sending = threading.Lock()
    out = rtmidi.MidiOut(rtmidi.API_UNIX_JACK, f"{name} Out")
    into = rtmidi.MidiIn(rtmidi.API_UNIX_JACK, f"{name} In")

    def hear(event: tuple[list[int], float], _: None) -> None:
        heard_s = time.perf_counter()
        if echo_delay_s == 0:
            out.send_message(event[0])
        elif echo_delay_s:
            to_play.put((heard_s + echo_delay_s, event[0]))
        log.put(("heard", heard_s, event[0]))

    def play() -> None:
        while True:
            time_s, message = to_play.get()
            if (wait_s := time_s - time.perf_counter()) > 0:
                time.sleep(wait_s)
            played_s = time.perf_counter()
            with sending:
                out.send_message(message)
            log.put(("played", played_s, message))

    def tell() -> None:
        while True:
            print(json.dumps(log.get()), flush=True)

    into.ignore_types(timing=False)
    into.set_callback(hear)
    into.open_virtual_port("midi")
    out.open_virtual_port("midi")
    log.put(("ready", 0.0, ()))
    for work in (play, tell):
        threading.Thread(target=work, daemon=True).start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        for line in sys.stdin:
            for time_s, message in json.loads(line):
                to_play.put((time_s, message))
    # A client that merely vanishes stalls JACK, and one that leaves in a callback may deadlock.
    into.cancel_callback()
    time.sleep(0.01)
    into.delete()
    with sending:
        out.delete()
        os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]) if sys.argv[2:] else None)
