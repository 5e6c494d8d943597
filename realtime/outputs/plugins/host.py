"""The process of one plug-in. Its options and then events come on stdin; replies go to stdout."""

import os
import signal
import sys
import threading
import time
from importlib.metadata import entry_points
from typing import BinaryIO

import msgspec

from sideman.realtime.engine.events import Event, Notice, Warned
from sideman.realtime.outputs.feed import Feed
from sideman.realtime.outputs.json_lines import write_line
from sideman.realtime.outputs.publisher import CLOSING_S, describe_failure, run_alone

ENTRY_POINT_GROUP = "sideman.outputs"


def main(name: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C stops the server, which ends the feed
    if sys.platform != "win32":
        os.nice(10)
    replies_fd = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # whatever the plug-in prints
    replying = threading.Lock()

    def reply(value: object) -> None:
        with replying:
            write_line(replies_fd, value)

    feed = Feed(
        send=reply,
        warn=lambda message: reply(Warned(0.0, message)),
        notify=lambda message: reply(Notice(0.0, message)),
    )
    lines = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    options = msgspec.json.decode(lines.readline())
    threading.Thread(target=_fill, args=(feed, lines), daemon=True).start()
    try:
        make_output = entry_points(group=ENTRY_POINT_GROUP)[name].load()
        run_alone(make_output(**options), feed)
    except Exception as error:
        feed.warn(f"The {name} plug-in has stopped: {describe_failure(error)}")


def _fill(feed: Feed, lines: BinaryIO) -> None:
    decoder = msgspec.json.Decoder(Event)
    try:
        for line in lines:
            feed.put(decoder.decode(line))
    finally:
        feed.end()
        time.sleep(CLOSING_S)
        os._exit(0)  # the server has gone, however it went


if __name__ == "__main__":
    main(sys.argv[1])
