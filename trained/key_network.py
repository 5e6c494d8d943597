"""Finding the key network."""

from functools import cache
from pathlib import Path

from sideman.models.listening.key.tracker import load_network
from sideman.models.rnn.network import Network

SHIPPED_KEY_FILE = Path(__file__).with_name("key.safetensors")


def key_network(path: Path | None = None) -> Network:
    """The network in `path`, or the shipped one."""
    return load_network(path) if path else _shipped()


@cache
def _shipped() -> Network:
    return load_network(SHIPPED_KEY_FILE)
