"""Finding the chord network, the hands network and the library of progressions."""

from functools import cache
from pathlib import Path

from sideman.models.listening.chords.forecast import Progressions
from sideman.models.listening.chords.tracker import load_chord_network
from sideman.models.listening.hands import load_hands_network
from sideman.models.rnn.network import Network

SHIPPED_CHORDS_FILE = Path(__file__).with_name("chords.safetensors")
SHIPPED_HANDS_FILE = Path(__file__).with_name("hands.safetensors")
SHIPPED_PROGRESSIONS_FILE = Path(__file__).with_name("progressions.safetensors")


@cache
def chord_network() -> Network:
    return load_chord_network(SHIPPED_CHORDS_FILE)


@cache
def hands_network() -> Network:
    return load_hands_network(SHIPPED_HANDS_FILE)


@cache
def progressions() -> Progressions:
    return Progressions.load(SHIPPED_PROGRESSIONS_FILE)
