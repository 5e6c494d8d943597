import numpy as np
import pytest

from sideman.models.music.chords import ChordChange
from sideman.models.music.harte import read_harte
from sideman.models.music.performance import Performance
from sideman.tools.corpus.timelines import TimelineLabels
from sideman.tools.evaluation.chords.melody_finding import on_one_keyboard, score_finder
from sideman.tools.evaluation.chords.naming import score_piece
from sideman.tools.evaluation.chords.peers import by_top_note
from tests.music import play, together


def scored(truths, guesses):
    """One chord a second."""
    labels = TimelineLabels("a.mid", len(truths.split()), chords=list(enumerate(truths.split())))
    named = [ChordChange(at, read_harte(label)) for at, label in enumerate(guesses.split())]
    return score_piece(named, labels)


@pytest.mark.parametrize(
    ("truths", "guesses", "scores"),
    [
        ("C:maj A:min7", "C:maj A:min", (1, 0.5, 1)),
        ("C:maj G:7", "C:maj/3 G:maj/b7", (1, 1, 1)),
        ("C:maj B:dim X F:sus4", "C:maj C:maj C:maj C:maj", (1, 1, 0)),
        ("N C:maj6 C:7(b9)", "C:maj C:maj C:7", (2 / 3, 1 / 2, 1 / 2)),
        ("Db:maj Db:maj F:min", "C#:maj C#:maj/2 F:maj", (1 / 3, 1 / 3, 2)),
    ],
)
def test_chords_are_compared_by_the_rules_of_mir_eval(truths, guesses, scores):
    assert scored(truths, guesses) == pytest.approx(scores)


def test_labels_that_a_measure_does_not_know_give_it_nothing():
    assert np.isnan(scored("B:dim", "B:dim")).all()


def test_merged_parts_share_their_keys():
    band = together(play("C4:4", part=1), play("C4 C4", start_s=0.01), play("E3:4", part=1))
    notes, is_melody = on_one_keyboard(band.notes, melody=0)
    assert list(zip(notes["pitch"], is_melody, strict=True)) == [(52, 0), (60, 1), (60, 1)]


def test_the_top_note_rule_takes_the_left_hand_in_a_rest():
    both = together(play("E5:2 r:2"), play("C3 G3 C3 G3", part=1))
    scores = score_finder(by_top_note, [Performance(both.notes, part_names=("Melody", "Piano"))])
    assert (scores.precision, scores.recall, scores.f_measure) == pytest.approx((1 / 3, 1, 1 / 2))
