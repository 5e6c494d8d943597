"""Answering a whole performance at once, as the stage would if it were cued at the end."""

from sideman.models.key.network import Network
from sideman.models.melody.cue import Controls, Cue
from sideman.models.melody.improviser import Improviser
from sideman.models.melody.line import melody_mask
from sideman.models.performance import Performance
from sideman.realtime.engine.listener import Listener


def as_cue(performance: Performance, network: Network) -> Cue:
    """Its melody, with the key and the pulse that a listener has by its end."""
    listener = Listener(network)
    listener.hear_all(performance.messages())
    melody, pulse = performance.notes[melody_mask(performance)], listener.pulse
    return Cue(melody, listener.reading.key, pulse.beat_s, pulse.period_s)


def reply_to(
    performance: Performance, improviser: Improviser, network: Network, controls: Controls
) -> Performance:
    """The answer alone, from time zero."""
    return Performance(improviser.answer(as_cue(performance, network), controls))
