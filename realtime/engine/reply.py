"""Answering a whole performance at once, as the stage would if it were cued at the end."""

from sideman.models.listening.hands import melody_mask
from sideman.models.listening.listener import Listener
from sideman.models.melody.cue import AnswerControls, CuePhrase
from sideman.models.melody.improviser import Improviser
from sideman.models.music.performance import Performance
from sideman.models.rnn.network import Network


def as_cue(performance: Performance, network: Network) -> CuePhrase:
    """Its melody, with the key and the pulse that a listener has by its end."""
    listener = Listener(network)
    listener.hear_all(performance.messages())
    melody, pulse = performance.notes[melody_mask(performance)], listener.pulse
    return CuePhrase(melody, listener.reading.key, pulse.beat_s, pulse.period_s)


def reply_to(
    performance: Performance, improviser: Improviser, network: Network, controls: AnswerControls
) -> Performance:
    """The answer alone, from time zero."""
    return Performance(improviser.answer(as_cue(performance, network), controls))
