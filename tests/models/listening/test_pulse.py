import numpy as np
import pytest

from sideman.models.listening.time.pulse import PULSE, hear_onset, start_pulse

TUNE = [1, 1, 2, 1, 0.5, 0.5, 1, 1]  # lengths in beats


def follow(beats, times_s):
    """The beat time and period believed just before each onset but the first."""
    pulse = np.zeros(1, PULSE)[0]
    start_pulse(pulse, times_s[0])
    believed = []
    for beat, time_s in zip(beats, times_s, strict=True):
        believed.append((pulse["beat_s"], pulse["period_s"]))
        hear_onset(pulse, time_s, 85 if beat % 1 == 0 else 70, False)
    return np.array(believed).T


def share_followed(beats, times_s, true_period_s):
    """How many late onsets found the tempo right, or at double or half, and the beat on time."""
    beat_s, period_s = follow(beats, times_s)
    octaves = np.log2(period_s / true_period_s)
    has_tempo = (abs(octaves - octaves.round()) < 0.15) & (abs(octaves) < 1.5)
    phase = (times_s - beat_s) / (period_s / 2 ** octaves.round().clip(min=0))
    is_judged = (beats > 8) & (beats % 1 == 0)
    return (has_tempo & (abs(phase - phase.round()) < 0.2))[is_judged].mean()


def human(times_s):
    return times_s + np.random.default_rng(0).normal(0, 0.01, len(times_s))


@pytest.mark.parametrize("tempo", [40, 55, 80, 120, 165, 220])
@pytest.mark.parametrize("lengths", [TUNE, [1, 0.5, 0.5], [0.75, 0.25, 1], [1, 2 / 3, 1 / 3]])
def test_follows_a_steady_player(tempo, lengths):
    beats = np.cumsum([0, *lengths * 12]).round(6)
    assert share_followed(beats, human(beats * 60 / tempo), 60 / tempo) > 0.9


@pytest.mark.parametrize("tempo", [60, 100, 150])
def test_follows_rubato(tempo):
    beats = np.cumsum([0, *TUNE * 12])
    period_s = 60 / tempo * (1 + 0.12 * np.sin(2 * np.pi * beats / 24))
    times_s = np.cumsum(np.diff(beats, prepend=0) * period_s)
    assert share_followed(beats, human(times_s), period_s) > 0.85


def test_follows_an_accelerando_to_half_as_fast_again():
    beats = np.cumsum([0, *TUNE * 10])
    period_s = np.geomspace(0.75, 0.5, len(beats))
    assert (
        share_followed(beats, human(np.cumsum(np.diff(beats, prepend=0) * period_s)), period_s)
        > 0.9
    )


def test_keeps_the_tempo_through_a_rest():
    beats = np.cumsum([0, *TUNE * 2, 4, *TUNE])
    _, period_s = follow(beats, beats * 0.62)
    assert period_s[12:] == pytest.approx(0.62, rel=0.03)
