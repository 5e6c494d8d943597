import numpy as np
import pytest

from sideman.models.files.model_file import Card
from sideman.models.hypernetwork.evolution import LibraryEvolution
from sideman.models.melody import forms, judge
from sideman.models.melody.notation import relations
from sideman.models.melody.notation.melodies import Songbook
from sideman.models.melody.training import train_style
from tests.melodies import as_tune
from tests.music import play

QUESTION = "C4 D4 E4 G4 | A4 G4:1/2 F4:1/2 E4:2 | F4:3/2 E4:1/2 D4 C4 | D4:4 "


def staff_of(answer):
    return as_tune(play(QUESTION + answer).notes).staff()


def test_each_bar_is_related_to_its_model():
    staff = staff_of("C4 D4 E4 G4 | B4 A4:1/2 G4:1/2 F4:2 | C4 D4 E4 G4 | E4:2 C4:2")
    (form,) = forms.learn_forms(staff, np.random.default_rng(0))
    two_bars_ago = relations.code(relations.REPEATS, relations.MODELS.index("2bars"))
    bars = [relations.REPEATS, relations.SEQUENCE, two_bars_ago, relations.NEW]
    assert form[forms.BARS :].tolist() == bars and form[forms.CLOSE] == 1


def test_an_echo_is_not_kept_as_a_form():
    (form,) = forms.learn_forms(staff_of(QUESTION), np.random.default_rng(0))
    assert form[forms.BARS :].tolist() == [relations.REPEATS] * 3 + [relations.RHYTHM]


@pytest.mark.parametrize(
    ("answer", "sticks"),
    [
        ("C4 E4 G4 F4 | " * 3 + "C4:4", True),
        ("C4 D4 C4 D4 | C4 D4 C4 D4 | E4:4 | C4:4", True),
        ("C4 E4 G4 F4 | " * 2 + "D4:4 | C4:4", False),
    ],
)
def test_a_bar_or_a_figure_three_times_is_vetoed(answer, sticks):
    staff, measures = staff_of(answer), np.zeros((1, judge.MEASURES), np.float32)
    judge.measure(staff, 13, staff.shape[1], measures[0])
    assert (judge.realness(None, measures)[0] <= judge.VETO) == sticks


def test_a_judge_learns_what_the_libraries_cannot():
    """Each real answer is its question's notes in another order, and so has just its range."""
    rng, names, tunes = np.random.default_rng(0), np.array([f"{n}4" for n in "CDEFGAB"]), []
    for work in range(220):
        notes = rng.choice(rng.choice(names, 4, replace=False), 13)
        text = " ".join(f"{' '.join(rng.permutation(notes))}:4" for _ in range(2))
        tunes.append(as_tune(play(text).notes, work=str(work)))
    card, evolution = Card(kind="style", name=""), LibraryEvolution(generations=0, epochs=2)
    library = train_style(Songbook.of(tunes), card, evolution, None, lambda: None).judge
    votes = library.weights[library.block(("pitches-change", "real"))].reshape(-1, 2)
    assert (votes[:, 1] - votes[:, 0]).argmax() == len(votes) // 2
