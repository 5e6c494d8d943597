"""The shipped networks that hear a cue in a file."""

from sideman.realtime.engine.reply import CueNetworks
from sideman.trained.chord_models import chord_network, hands_network
from sideman.trained.key_network import key_network
from sideman.trained.time_network import time_network


def cue_networks() -> CueNetworks:
    return CueNetworks(key_network(), time_network(), chord_network(), hands_network())
