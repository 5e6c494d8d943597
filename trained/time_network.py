"""Finding the time network."""

from functools import cache
from pathlib import Path

from sideman.models.listening.time.tracker import load_time_network
from sideman.models.rnn.network import Network

SHIPPED_TIME_FILE = Path(__file__).with_name("time.safetensors")


def time_network(path: Path | None = None) -> Network:
    """The network in `path`, or the shipped one."""
    return load_time_network(path) if path else _shipped()


@cache
def _shipped() -> Network:
    return load_time_network(SHIPPED_TIME_FILE)
