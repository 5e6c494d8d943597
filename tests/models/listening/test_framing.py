import math

import numpy as np
import pytest

from sideman.models.listening.key.frames import BASS, FRAME, LATEST, SOUNDING, STRUCK, TOP
from sideman.models.listening.key.framing import Framer
from sideman.models.listening.time.tracker import NO_PULSES, TimeTracker
from sideman.models.music.performance import MESSAGE
from sideman.trained.time_network import time_network
from tests.music import damper, play, together

C, E, G = 0, 4, 7


def frames(performance):
    messages = performance.messages()
    pulses = TimeTracker(time_network()).hear(messages, math.inf).pulses
    return np.concatenate(list(Framer().hear(messages, math.inf, pulses)), dtype=FRAME)


def tones(frame, vector):
    return np.flatnonzero(frame["values"][vector : vector + 12]).tolist()


def sounding_after(*messages):
    framer = Framer()
    timed = [(0.01 * place, *message) for place, message in enumerate(messages)]
    list(framer.hear(np.array(timed, MESSAGE), 0.0, NO_PULSES))
    return framer.sounding_pitches()


def test_a_frame_holds_the_chord_its_bass_and_its_top():
    first, second, *_ = frames(play("E2+C4+G4:2"))
    assert tones(first, STRUCK) == tones(first, SOUNDING) == tones(second, SOUNDING) == [C, E, G]
    assert (tones(first, BASS), tones(first, TOP), tones(first, LATEST)) == ([E], [G], [G])
    assert tones(second, STRUCK) == []


def test_each_eighth_note_gets_a_frame_of_its_own():
    played = frames(play("C3+C4 D4:1/2 E4:1/2 C3+F4 G4:1/2 A4:1/2 " * 6, beat_s=0.7))
    settled = played[(played["end_s"] > 5) & (played["end_s"] < 16)]
    assert np.diff(settled["end_s"]) == pytest.approx(0.35, abs=0.01)
    assert max(len(set(tones(frame, STRUCK)) - {C}) for frame in settled) == 1


def test_a_pedalled_chord_sounds_on_and_fades():
    played = frames(together(play("C4+E4+G4", beat_s=0.08), damper(0, 2)))
    levels = played["values"][(played["end_s"] > 0.4) & (played["end_s"] < 2), SOUNDING + E]
    assert len(levels) >= 2  # however slow a beat is guessed from one chord
    assert levels[-1] > 0
    assert np.all(np.diff(levels) < 0)


def test_silence_costs_no_frames():
    assert len(frames(together(play("C4"), play("C4", start_s=3600)))) < 14


ON_C, ON_E, OFF_C, OFF_E = (0x90, 60, 80), (0x90, 64, 80), (0x80, 60, 0), (0x80, 64, 0)
DAMPER_DOWN, DAMPER_UP = (0xB0, 64, 127), (0xB0, 64, 0)


@pytest.mark.parametrize(
    ("messages", "sounding"),
    [
        ([DAMPER_DOWN, ON_C, OFF_C, ON_E, DAMPER_UP], [64]),
        ([DAMPER_DOWN, ON_C, OFF_C, ON_E, DAMPER_UP, OFF_E], []),
        ([(0xB1, 64, 127), ON_C, OFF_C], []),
        ([ON_C, (0x91, 60, 80), OFF_C], [60]),
        ([ON_C, (0xB0, 66, 127), ON_E, (0xB0, 66, 100), OFF_C, OFF_E], [60]),
        ([ON_C, (0xB0, 66, 127), OFF_C, (0xB0, 66, 0)], []),
        ([DAMPER_DOWN, ON_C, (0xB0, 123, 0)], [60]),
        ([DAMPER_DOWN, ON_C, (0xB0, 120, 0)], []),
        ([DAMPER_DOWN, ON_C, OFF_C, ON_E, (0xB0, 121, 0)], [64]),
        ([ON_C, (0xB0, 126, 1)], []),
    ],
)
def test_keys_pedals_and_mode_messages(messages, sounding):
    assert sounding_after(*messages) == sounding


def test_a_forearm_cluster_keeps_its_latest_notes():
    assert sounding_after(*((0x90, pitch, 80) for pitch in range(128))) == list(range(80, 128))


def test_a_long_performance_is_framed_whole():
    played = frames(play("C4 " * 3000))
    assert played["values"][:, STRUCK].sum() == 3000
    assert played["starts_song"].sum() == 1
