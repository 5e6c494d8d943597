"""Real processes to try Sideman against: JACK, a broker, instruments, and Sideman itself.

Each is a context manager that stops its own process.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Self, TypeVar
from urllib.parse import urlsplit

from sideman.models.music.midi import NOTE_OFF, NOTE_ON, Message

Found = TypeVar("Found")

PATIENCE_S = 20.0
_COMPILING_S = 240.0
_JACK_NAMES = 5
_HANDSHAKE = (
    "GET /socket HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
    "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: c2lkZW1hbiBiZW5jaCAwMQ==\r\n\r\n"
)


def eventually(find: Callable[[], Found | None], patience_s: float = PATIENCE_S) -> Found:
    deadline_s = time.monotonic() + patience_s
    while not (found := find()):
        if time.monotonic() > deadline_s:
            raise TimeoutError(f"{find} never held")
        time.sleep(0.005)
    return found


def find_program(name: str) -> str | None:
    return shutil.which(name) or shutil.which(name, path="/usr/sbin:/usr/local/sbin")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def open_web_socket(page_url: str) -> socket.socket:
    connection = socket.create_connection(("127.0.0.1", urlsplit(page_url).port), PATIENCE_S)
    connection.sendall(_HANDSHAKE.encode())
    if not connection.recv(2**16).startswith(b"HTTP/1.1 101"):
        raise ConnectionError("The page's socket did not open")
    return connection


class Process:
    process: "subprocess.Popen[bytes]"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self, signal_number: int = signal.SIGTERM) -> int:
        self.process.send_signal(signal_number)
        self.process.send_signal(signal.SIGCONT)
        try:
            return self.process.wait(PATIENCE_S)
        except subprocess.TimeoutExpired:
            self.process.kill()
            raise

    def freeze(self) -> None:
        self.process.send_signal(signal.SIGSTOP)


class Jack(Process):
    """A server with no sound card. Programs find it through `environment`."""

    def __init__(self, period_frames: int = 256) -> None:
        self._period_frames = period_frames
        self.name, self._claim = eventually(_claim_jack_name)
        self.environment = {
            "JACK_DEFAULT_SERVER": self.name,
            "JACK_NO_AUDIO_RESERVATION": "1",
            "JACK_NO_START_SERVER": "1",
        }
        self.start()

    def start(self) -> None:
        # Without -S, bursts of events are lost and repeated. With it, a client that is killed
        # stalls the rest for ten times the timeout.
        command = f"jackd -n {self.name} -r -S -t 100 -d dummy -r 48000 -p {self._period_frames}"
        # jackd's shutdown is cut short by SIGPIPE if a client has just gone; Python ignores it.
        self.process = _quietly(command.split(), self.environment, restore_signals=False)
        with suppress(OSError):  # so that a busy machine does not starve it, if the user may
            os.setpriority(os.PRIO_PROCESS, self.process.pid, -15)
        eventually(self._answers)

    def connect(self, source: str, destination: str) -> None:
        _quietly(["jack_connect", source, destination], self.environment).wait()

    def __exit__(self, *_: object) -> None:
        self.stop()
        for semaphore in Path("/dev/shm").glob(f"jack_sem.*_{self.name}_*"):
            semaphore.unlink(missing_ok=True)  # left by clients that were killed
        self._claim.close()

    def _answers(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError("jackd would not start; it allows eight servers, dead ones included")
        return _quietly(["jack_lsp"], self.environment).wait() == 0


def _claim_jack_name() -> tuple[str, IO[str]] | None:
    """A server that dies keeps one of JACK's eight places until its name is used again."""
    import fcntl

    for number in range(_JACK_NAMES):
        name = f"sideman-{os.getuid()}-{number}"
        claim = Path(tempfile.gettempdir(), f"{name}.lock").open("w")  # noqa: SIM115
        try:
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            claim.close()
        else:
            return name, claim
    return None


class Mosquitto(Process):
    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.start()

    def start(self) -> None:
        """With no config, mosquitto listens on loopback alone."""
        self.process = _quietly([find_program("mosquitto") or "mosquitto", "-p", str(self.port)])
        eventually(self._answers)

    def retained(self, topic: str) -> Any:
        """None if there is no message within a second."""
        command = f"mosquitto_sub -h 127.0.0.1 -p {self.port} -C 1 -W 1 -t {topic}".split()
        return json.loads(subprocess.run(command, capture_output=True).stdout or "null")

    def _answers(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class _Talker(Process):
    """A process that takes and prints lines of JSON."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self.lines: list[Any] = []
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            env={**os.environ, **environment},
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        eventually(lambda: self.lines or self.process.poll() is not None, _COMPILING_S)
        if not self.lines:
            raise RuntimeError(f"{command} did not start: {self.stderr}")

    @property
    def stderr(self) -> str:
        return os.pread(self._stderr.fileno(), 2**20, 0).decode()

    def stop(self, signal_number: int = signal.SIGTERM) -> int:
        status = super().stop(signal_number)
        self._reader.join(PATIENCE_S)
        return status

    def _write(self, value: object) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps(value).encode() + b"\n")
        self.process.stdin.flush()

    def _read(self) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            self.lines.append(json.loads(line))


class Instrument(_Talker):
    """Its ports are "NAME Out:midi" and "NAME In:midi". It may send back all that it hears."""

    def __init__(self, jack: Jack, name: str, echo_delay_s: float | None = None) -> None:
        echo = [] if echo_delay_s is None else [str(echo_delay_s)]
        module = "sideman.tools.harness.instrument"
        super().__init__([sys.executable, "-m", module, name, *echo], jack.environment)

    def send(self, *messages: Message) -> None:
        self.play((0.0, message) for message in messages)

    def play(self, timed: Iterable[tuple[float, Message]]) -> None:
        """Times count from now. It returns at once."""
        now_s = time.perf_counter()
        self._write([(now_s + time_s, message) for time_s, message in timed])

    def timed(self, verb: str) -> list[tuple[float, Message]]:
        """What it has "played" or "heard"."""
        return [(time_s, tuple(sent)) for own, time_s, sent in self.lines[:] if own == verb]

    @property
    def heard(self) -> list[Message]:
        return [message for _, message in self.timed("heard")]


class Served(_Talker):
    """`sideman serve --json`, once it is ready."""

    def __init__(self, *arguments: object, environment: Mapping[str, str] | None = None) -> None:
        program = str(Path(sys.executable).with_name("sideman"))
        command = [program, "serve", "--json", "--no-browser", *map(str, arguments)]
        super().__init__(command, environment or {})
        self.ready: dict[str, Any] = self.lines[0]
        self._read_to = 0

    def command(self, kind: str, **fields: object) -> None:
        self._write({"type": kind, **fields})

    def events(self, kind: str) -> list[dict[str, Any]]:
        return [event for event in self.lines[:] if event["type"] == kind]

    def wait_for(
        self, kind: str, test: Callable[[Any], object] = bool, **fields: object
    ) -> dict[str, Any]:
        """The next such event after the last that was waited for."""

        def find() -> dict[str, Any] | None:
            while self._read_to < len(self.lines):
                event: dict[str, Any] = self.lines[self._read_to]
                self._read_to += 1
                if (fields | {"type": kind}).items() <= event.items() and test(event):
                    return event
            return None

        try:
            return eventually(find)
        except TimeoutError:
            told = f"{self.lines[-8:]} {self.stderr}"
            raise TimeoutError(f"No {kind} {fields} came. The last events: {told}") from None


def hung_notes(messages: Iterable[Message]) -> set[tuple[int, int]]:
    """The channels and pitches that were begun and not ended."""
    sounding: set[tuple[int, int]] = set()
    for status, *data in messages:
        if status & 0xF0 == NOTE_ON and data[1]:
            sounding.add((status & 0x0F, data[0]))
        elif status & 0xF0 in (NOTE_ON, NOTE_OFF):
            sounding.discard((status & 0x0F, data[0]))
    return sounding


def _quietly(
    command: Sequence[str],
    environment: Mapping[str, str] | None = None,
    restore_signals: bool = True,
) -> "subprocess.Popen[bytes]":
    nowhere, environment = subprocess.DEVNULL, {**os.environ, **(environment or {})}
    return subprocess.Popen(
        command,
        stdin=nowhere,
        stdout=nowhere,
        stderr=nowhere,
        env=environment,
        restore_signals=restore_signals,
    )
