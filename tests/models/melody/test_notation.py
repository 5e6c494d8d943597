import numpy as np
import pytest

from sideman.models.melody.cue_reading import hear
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.staff import SILENCE
from tests.melodies import as_tune, cue
from tests.music import play


def spans(heard):
    return row.SPAN_TICKS[heard.staff[row.SPAN, :-1].astype(int)].tolist()


def test_note_values_survive_uneven_playing():
    asked = cue("C4 D4:1/2 E4:1/2 F4:1/3 G4:1/3 A4:1/3 G4:3/4 F4:1/4 E4:2 C4")
    asked.notes["onset_s"] += np.random.default_rng(0).uniform(-0.012, 0.012, len(asked.notes))
    assert spans(hear(asked, SILENCE)) == [12, 6, 6, 4, 4, 4, 9, 3, 24]


def test_a_player_who_sped_up_was_not_syncopating():
    asked = cue("C4 D4 E4 F4 G4 A4 G4 F4 E4 D4 C4 D4 E4", legato=0.5)
    early_s = np.append(np.linspace(0.04, 0, 12)[::-1].cumsum()[::-1], 0)
    for time in ("onset_s", "release_s"):
        asked.notes[time] -= early_s
    assert spans(hear(asked, SILENCE)) == [12] * 12


def test_a_jig_is_not_taken_for_swing():
    heard = hear(cue("C4:2/3 D4:1/3 E4:1/3 F4:1/3 G4:1/3 " * 2 + "C4"), SILENCE)
    assert (heard.manner.swing, spans(heard)) == (0.5, [8, 4, 4, 4, 4] * 2)


def test_earlier_phrases_are_recalled_in_the_new_key():
    memory = hear(cue("C4 E4 G4"), SILENCE).staff
    heard = hear(cue("D4 A4", key="D major"), memory)
    assert heard.staff[row.PITCH].tolist() == [62, 66, 69, 62, 69]


@pytest.mark.parametrize(
    ("text", "metre", "upbeat", "bars", "entry"),
    [
        ("G3 C4:4 E4:4 G4:4 C4:3", "4/4", 1, 4, -12),
        ("C4:4 E4:4 C4:8", "4/4", 0, 4, 0),  # its last note rings through the fourth bar
        ("r C4:3 E4:4", "4/4", 0, 2, 12),  # a late start is no upbeat
        ("G3:1/3 " + "C4:2/3 D4:1/3 E4 " * 8, "6/8", 1 / 3, 8, -4),
    ],
)
def test_a_cue_is_counted_in_bars(text, metre, upbeat, bars, entry):
    heard = hear(cue(text, metre=metre, upbeat=upbeat), SILENCE)
    assert (heard.bars, heard.entry) == (bars, entry)


def test_a_tune_is_divided_into_questions_and_answers():
    staff = as_tune(play("G3 | C4:2 D4:2 | E4:4 | F4:2 E4:2 | D4:3 " * 2).notes, upbeat=1).staff()
    assert staff[row.INTO_PHRASE].tolist() == [-12, 0, 24, 48, 96, 120, 144] * 2
    assert staff[row.ANSWERS].tolist() == [0] * 7 + [1] * 7
    assert set(staff[row.GOAL]) == {62} and set(staff[row.LAG]) == {192}
