import numpy as np
import pytest

from sideman.models.melody.features.candidates import PITCH
from sideman.models.melody.notation.melodies import Songbook
from sideman.models.melody.training import predict_pitches
from sideman.models.music.performance import Performance
from sideman.tools.corpus.tunes import hear_tune, read_tunes, set_names
from sideman.tools.evaluation.style.exchanges import exchanges
from sideman.tools.evaluation.style.likeness import likeness, loops
from sideman.tools.evaluation.style.ngram import predict_by_ngrams
from sideman.tools.evaluation.style.prediction import cross_validate
from tests.melodies import PHRASE, as_tune, shipped, wandering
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


def test_likeness_is_even_for_real_sequels_and_sees_bad_answers():
    tunes = [as_tune(wandering(seed, 100)) for seed in range(20)]
    made = exchanges(shipped("songs"), tunes, 100, 0)
    same = likeness([one._replace(answer=one.real) for one in made], tunes, 0)
    assert all(close.answers == close.real for close in same.distances.values())
    assert same.figures["mean run from training"].answers == same.figures["notes"].answers

    stuck = as_tune(play("C#4:1/3 " * 12).notes)
    bad = likeness([one._replace(answer=stuck) for one in made], [], 0)
    assert all(close.answers > close.real_95th_percentile for close in bad.distances.values())
    assert bad.figures["share that loop"].answers == 1
    parrot = likeness([one._replace(answer=as_tune(one.cue.notes)) for one in made], [], 0)
    assert parrot.figures["share that repeat the cue"].answers == 1


def test_a_loop_is_a_figure_three_times_running():
    assert loops(np.array([9, 1, 2, 3, 1, 2, 3, 1, 2, 3]))
    assert not loops(np.array([9, 1, 2, 3, 1, 2, 3, 1, 2, 4]))


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("G3:1/2 " + "C4:3/2 D4:1/2 E4 G4 " * 4, [0.5, 0, 0.5, 0, 0]),  # with an upbeat
        ("C4 D4:1/2 E4:1/2 F4:1/2 G4:1/2 " * 4, [0, 2 / 3, 0, 1 / 3, 2 / 3]),  # a jig
    ],
)
def test_beats_are_found_without_bar_lines(tmp_path, text, places):
    beats = hear_tune(saved(tmp_path / "a.mid", play(text))).beats
    assert (beats[:5] + 1e-6) % 1 == pytest.approx(places, abs=1e-3)


def test_beats_are_heard_in_a_recording_off_the_grid(tmp_path):
    heard = hear_tune(saved(tmp_path / "a.mid", play(PHRASE + " " + PHRASE, beat_s=0.587)))
    assert np.diff(heard.beats[-6:]) == pytest.approx([1, 1, 1, 0.5, 0.5], abs=0.05)


def test_training_sees_the_chords_and_scoring_does_not(tmp_path):
    path = saved(tmp_path / "a.mid", together(play("E5 D5 F5 E5"), play("C3+G3:2 F3+A3:2")))
    (read,) = read_tunes([path], for_training=True)
    assert read.chords.tolist() == [1 | 1 << 7] * 2 + [1 << 5 | 1 << 9] * 2
    assert not hear_tune(path).chords.any()


def test_sets_get_short_distinct_names(tmp_path):
    def names(*folders):
        return set_names([tmp_path / folder for folder in folders])

    assert names("irish/train", "mine") == ["irish", "mine"]
    assert names("irish/train", "irish/test") == ["irish/train", "irish/test"]
    assert len(set(names("a/b/c", "d/b/c", "a/b/c"))) == 3
