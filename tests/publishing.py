"""Real outputs with a test in the place of the server, and receivers for what they send."""

import json
import queue
import socket
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

from pythonosc.osc_message import OscMessage

from sideman.models.music.scales import Scale
from sideman.realtime.config.settings import Settings
from sideman.realtime.config.toml_file import convert_table
from sideman.realtime.engine.events import (
    AnswerNote,
    BeatHeard,
    ChordHeard,
    KeyHeard,
    NamedChord,
    Notice,
    PartPlanned,
    Ready,
    Status,
    Warned,
)
from sideman.realtime.outputs.build import build_outputs
from sideman.realtime.outputs.publisher import Publisher
from sideman.tools.harness.processes import PATIENCE_S, Process, eventually
from tests.conftest import require

BEAT = BeatHeard(2.0, 2, "6/8", 112.0, confidence=0.75, bar_confidence=0.5, beats_left=3)
CHORD = ChordHeard(
    2.0, "F#:min7/b3", "F#m7/A", "ii7", 6, 9, (6, 9, 1, 4), 0.75, NamedChord("B:7", "B7", "V7")
)
BASS = PartPlanned(2.0, "bass", (AnswerNote(2.5, 0.25, 40, 70),))


def heard(name, time_s=1.0, confidence=0.75):
    key = (scale := Scale.parse(name)).key
    fields = {"tonic": key.tonic_name, "tonic_number": key.tonic, "camelot": key.camelot}
    fields |= {"scale": scale.name, "scale_notes": scale.pitch_classes, "changed": True}
    return KeyHeard(time_s, key=str(key), mode=key.mode, confidence=confidence, **fields)


def built(over=None, key_port=None, takes_folder=Path(), **tables):
    """The outputs that these tables of settings ask for. There is no page unless they say so."""
    web = {"enabled": "web" in tables, "port": 0, "open_browser": False} | tables.get("web", {})
    settings = convert_table(tables | {"web": web}, Settings, "The test", over)
    return build_outputs(settings, json_lines=False, key_port=key_port, takes_folder=takes_folder)


class Station:
    """Publishes what the test gives it, and keeps the commands and messages that come back."""

    def __init__(self, outputs):
        self._commands = queue.SimpleQueue()
        self.warnings, self.notices = [], []
        self.publisher = Publisher(outputs | {"test": self}, self._commands.put, lambda: 0.0)
        self.publish = self.publisher.publish

    async def run(self, feed):
        async for event in feed:
            if isinstance(event, Warned):
                self.warnings.append(event.message)
            elif isinstance(event, Notice):
                self.notices.append(event.message)

    def command(self):
        return self._commands.get(timeout=PATIENCE_S)

    def commands_until(self, last):
        return list(iter(self.command, last))

    def warning(self, containing):
        return eventually(lambda: next((text for text in self.warnings if containing in text), ""))


@contextmanager
def publishing(outputs, ready=None):
    station = Station(outputs)
    for event in (ready or Ready(0.0), Status(0.0), KeyHeard(0.0)):
        station.publish(event)
    station.publisher.start()
    try:
        yield station
    finally:
        station.publisher.close()


class OscReceiver(socket.socket):
    def __init__(self):
        super().__init__(type=socket.SOCK_DGRAM)
        self.bind(("127.0.0.1", 0))
        self.settimeout(PATIENCE_S)
        self.address = f"127.0.0.1:{self.getsockname()[1]}"

    def message(self):
        message = OscMessage(self.recv(65536))
        return message.address, message.params

    def arguments(self, address):
        """Of the next message to that address."""
        return next(params for found, params in iter(self.message, None) if found == address)


class Subscriber(Process):
    """`mosquitto_sub`, and `mosquitto_pub` beside it."""

    def __init__(self, port, *options, topic="#"):
        require("mosquitto_sub", "mosquitto_pub")
        self._broker = ["-h", "127.0.0.1", "-p", str(port), *map(str, options)]
        self.messages = []
        command = ["mosquitto_sub", *self._broker, "-t", topic, "-F", "%t %p"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        threading.Thread(target=self._read, daemon=True).start()

    def publish(self, topic, payload="", *options):
        command = ["mosquitto_pub", *self._broker, "-t", topic, "-m", payload, *options]
        subprocess.run(command, check=True, timeout=PATIENCE_S)

    def payloads(self, topic):
        return [json.loads(payload) for found, payload in self.messages[:] if found == topic]

    def wait_for(self, topic, **fields):
        """Until the latest message on the topic has these fields."""
        eventually(
            lambda: any(fields.items() <= last.items() for last in self.payloads(topic)[-1:])
        )
        return self.payloads(topic)[-1]

    def _read(self):
        for line in self.process.stdout:
            self.messages.append(tuple(line.removesuffix("\n").split(" ", 1)))
