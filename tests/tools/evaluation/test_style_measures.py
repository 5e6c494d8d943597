import msgspec
import numpy as np
import pytest

from sideman.models.melody.features.candidates import PITCH
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.melodies import Songbook
from sideman.models.melody.training import predict_pitches
from sideman.models.music.performance import Performance
from sideman.tools.corpus.folders import set_names
from sideman.tools.corpus.tunes import hear_tune, read_tunes
from sideman.tools.evaluation.style.exchanges import some_exchanges
from sideman.tools.evaluation.style.forest import real_one_picked
from sideman.tools.evaluation.style.ngram import predict_by_ngrams
from sideman.tools.evaluation.style.phrase_measures import score_phrases
from sideman.tools.evaluation.style.prediction import cross_validate
from tests.melodies import as_tune, shipped, wandering
from tests.music import play, saved, together, tune


@pytest.mark.parametrize("legato", [0.6, 1.0])
@pytest.mark.parametrize("changed", [1, 2, 9, 30])
def test_a_prediction_uses_nothing_of_its_note_or_after(tmp_path, legato, changed):
    """From the file to every candidate's score, through the key tracker."""
    notes = tune("E minor", times=2, legato=legato).notes
    other = notes[: changed + 5].copy()
    other["pitch"][changed:] += 6
    other["velocity"][changed:] = 120
    other["onset_s"][changed:] += 0.37
    other["release_s"][changed:] += 0.39
    scores = []
    for name, played in (("a.mid", notes), ("b.mid", other)):
        staff = hear_tune(saved(tmp_path / name, Performance(played))).staff()
        seen = PITCH.examples(staff, np.arange(changed + 2), np.arange(128))
        scores.append(shipped("default").pitch.scores(seen))
    assert np.array_equal(scores[0][:-1], scores[1][:-1])
    assert not np.array_equal(scores[0][-1], scores[1][-1])


def test_a_tune_is_scored_the_same_alone_and_among_others():
    tunes, library = [as_tune(wandering(seed)) for seed in range(2)], shipped("default").pitch
    among, alone = (
        predict_pitches(library, Songbook.of(some).staff, np.arange(128))[0]
        for some in (tunes, tunes[1:])
    )
    assert np.array_equal(among[60:], alone)


def test_folds_score_every_tune_once_and_never_train_on_its_work():
    tunes, scored = [as_tune(wandering(seed), work=str(seed // 2)) for seed in range(12)], []

    def spy(training, test, pitches):
        assert not {one.work for one in training} & {one.work for one in test}
        scored.extend(test)
        return np.ones(len(test)), np.zeros(len(test), bool)

    cross_validate(tunes, {"spy": spy}, 3, 0)
    assert sorted(map(id, scored)) == sorted(map(id, tunes))


def test_the_bigram_baseline_is_witten_bell():
    training, test = ([as_tune(play(text).notes)] for text in ("C4 D4 C4 D4 C4", "C4 D4"))
    bits, _ = predict_by_ngrams(training, test, np.array([60, 62]), order=2, adapts=False)
    unigram = (2 + 2 * 0.5) / (5 + 2)
    assert 2 ** -bits[1] == pytest.approx((2 + 1 * unigram) / (2 + 1))


QUESTION = "G3 | C4 D4 E4 C4 | G4:2 E4:2 | F4 E4 D4 C4 | D4:3 "


def exchange(sequel):
    tunes = [as_tune(play(QUESTION + sequel).notes, upbeat=1)]
    return some_exchanges(tunes, 1, 0)[0]


@pytest.mark.parametrize(
    ("sequel", "figures"),
    [
        (QUESTION, (1, 1, 1, 1, 1, 0)),
        ("G3 | C4 F4 A4 C5 | G4:3 E4 | D4:2 B3:2 | C4:3", (1, 1, 0.75, 0.5, 0, 0)),
        ("r | r E4:3 | r E4:3 | r E4:3 | r F4", (0, 0, 0, 0, 0, 1)),
    ],
)
def test_phrases_are_measured_on_the_true_bars(sequel, figures):
    one = exchange(sequel)
    assert msgspec.structs.astuple(score_phrases([one], [one.real], []))[:6] == figures


def test_a_run_from_training_is_found_in_any_key():
    one, training = exchange(QUESTION), as_tune(play("A3 D4 E4 F#4 D4 C4").notes)
    assert score_phrases([one], [one.real], [training]).longest_run_from_training == 5


def test_the_forest_sees_through_an_echo_but_not_through_another_real_phrase():
    pytest.importorskip("sklearn")
    cut = some_exchanges([as_tune(wandering(n), work=str(n)) for n in range(24)], 24, 0)
    assert real_one_picked(cut, [one.asked for one in cut], 0) > 0.9
    assert real_one_picked(cut, [one.real for one in cut], 0) == 0.5


def test_training_hears_the_chords_under_a_tune(tmp_path):
    hands = play("E5 D5 C5 E5 F5 A5 F5 C5"), play("C3+E3+G3:4 F3+A3+C4:4")
    (read,) = read_tunes([saved(tmp_path / "a.mid", together(*hands))])
    assert read.staff()[row.ROOT].tolist() == [0] * 4 + [5] * 4


def test_sets_get_short_distinct_names(tmp_path):
    def names(*folders):
        return set_names([tmp_path / folder for folder in folders])

    assert names("irish/train", "mine") == ["irish", "mine"]
    assert names("irish/train", "irish/test") == ["irish/train", "irish/test"]
    assert len(set(names("a/b/c", "d/b/c", "a/b/c"))) == 3
