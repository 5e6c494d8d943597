import numpy as np
import pytest

from sideman.models.music.keys import Key
from sideman.models.music.scales import SCALES
from sideman.tools.corpus.labelled import Labelled
from sideman.tools.evaluation.key.peers import peer_guesses
from sideman.tools.evaluation.key.scores import Guesses, sample_times_s, score
from tests.music import cadence, play, together

C, G, A_MINOR, C_MINOR, F = (Key.parse(name).index for name in ("C", "G", "Am", "Cm", "F"))


def labelled(performance, *stretches):
    return Labelled.of(performance, [(float(start_s), SCALES[at]) for start_s, at in stretches])


PIECE = labelled(play("C4:4.5", start_s=3, legato=1), (0, C), (4.5, G))  # six samples, then four


def test_samples_run_from_the_first_note_to_the_last_release():
    assert sample_times_s(PIECE).tolist() == [3 + 0.25 * step for step in range(10)]


def test_each_measure_on_a_worked_example():
    keys = np.array([-1, A_MINOR, C_MINOR, G, F, C, C, C, G, G])
    scores = score([PIECE], [Guesses(keys, np.full(10, 0.5))])
    assert scores.accuracy == pytest.approx(0.3)
    assert scores.mode_accuracy == pytest.approx(0.7)
    assert scores.mirex == pytest.approx((0.3 + 0.2 + 0.5 + 3) / 10)
    assert (scores.first_right_s, scores.modulation_lag_s) == (1.25, 0.5)
    assert scores.changes_per_minute == pytest.approx(5 / 2.5 * 60)
    assert scores.calibration_error == pytest.approx(0.5 - 3 / 9)


def test_a_long_piece_counts_no_more_than_a_short_one():
    long = labelled(play("C4:400"), (0, C))
    wrong = Guesses(np.full(len(sample_times_s(long)), F))
    assert score([long, PIECE], [wrong, Guesses(np.array([C] * 6 + [G] * 4))]).accuracy == 0.5


def test_peers_name_a_plain_key_and_only_those_that_forget_follow_a_change():
    piece = labelled(together(cadence("C", 12), cadence("F#", 6, start_s=48)), (0, C))
    guesses = {name: guessed.keys for name, guessed in peer_guesses(piece)}
    assert len(guesses) == 30
    assert {keys[190] for keys in guesses.values()} == {C}
    assert guesses["Temperley, all history"][-1] == C
    assert guesses["Temperley, fading over 8 s"][-1] == guesses["Temperley, Markov model"][-1] == 6
