"""Real outputs with a test in the place of the server, and receivers for what they send."""

import json
import queue
import socket
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

from pythonosc.osc_message import OscMessage

from sideman.models.music.keys import Key
from sideman.realtime.config.settings import Settings
from sideman.realtime.config.toml_file import convert_table
from sideman.realtime.engine.events import KeyHeard, Notice, Ready, Status, Warned
from sideman.realtime.outputs.build import build_outputs
from sideman.realtime.outputs.publisher import Publisher
from sideman.tools.harness.processes import PATIENCE_S, Process, eventually
from tests.conftest import require


def heard(name, changed=True):
    key = Key.parse(name)
    fields = {"tonic": key.tonic_name, "tonic_number": key.tonic, "camelot": key.camelot}
    return KeyHeard(1.0, key=str(key), mode=key.mode, confidence=0.75, changed=changed, **fields)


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
