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

from sideman.models.music.midi import Message
from sideman.realtime.ports.binding import Client
from sideman.realtime.ports.driver.priority import PORTS_PRIORITY, hurry


def main(name: str, echo_delay_s: float | None) -> None:
    hurry(PORTS_PRIORITY, with_new_threads=True)
    log: queue.SimpleQueue[object] = queue.SimpleQueue()
    to_play: queue.SimpleQueue[tuple[float, Message]] = queue.SimpleQueue()
    sending = threading.Lock()
    out = Client("jack", f"{name} Out")

    def hear(message: Message) -> None:
        heard_s = time.perf_counter()
        if echo_delay_s == 0:
            out.send(message)
        elif echo_delay_s:
            to_play.put((heard_s + echo_delay_s, message))
        log.put(("heard", heard_s, message))

    def play() -> None:
        while True:
            time_s, message = to_play.get()
            if (wait_s := time_s - time.perf_counter()) > 0:
                time.sleep(wait_s)
            played_s = time.perf_counter()
            with sending:
                out.send(message)
            log.put(("played", played_s, message))

    def tell() -> None:
        while True:
            print(json.dumps(log.get()), flush=True)

    into = Client("jack", f"{name} In", hear)
    out.open_virtual("midi")
    into.open_virtual("midi")
    log.put(("ready", 0.0, ()))
    for work in (play, tell):
        threading.Thread(target=work, daemon=True).start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        for line in sys.stdin:
            for time_s, message in json.loads(line):
                to_play.put((time_s, message))
    into.close()  # a client that merely vanishes stalls JACK
    with sending:
        out.close()
        os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]) if sys.argv[2:] else None)
