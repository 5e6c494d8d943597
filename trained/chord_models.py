"""Finding the chord network, the hands network and the library of progressions."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from sideman.models.errors import SidemanError
from sideman.models.files.model_file import read_card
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


def harmony_models(paths: Iterable[Path]) -> tuple[Network, Network, Progressions]:
    """The chord network, hands network and progressions: those given, or else the shipped."""
    files = {
        "chords": SHIPPED_CHORDS_FILE,
        "hands": SHIPPED_HANDS_FILE,
        "progressions": SHIPPED_PROGRESSIONS_FILE,
    }
    for path in paths:
        if (kind := read_card(path).kind) not in files:
            raise SidemanError(f"{path} is a {kind} model, not one of {', '.join(files)}.")
        files[kind] = path
    chords, hands, library = files.values()
    return load_chord_network(chords), load_hands_network(hands), Progressions.load(library)
