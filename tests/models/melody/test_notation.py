import numpy as np
import pytest

from sideman.models.listening.hands import melody_line, melody_mask
from sideman.models.melody.cue_reading import hear
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.staff import SILENCE
from sideman.models.music.performance import Performance
from tests.melodies import PHRASE, cue
from tests.music import play, together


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
    assert (heard.swing, spans(heard)) == (0.5, [8, 4, 4, 4, 4] * 2)


def test_earlier_phrases_are_recalled_in_the_new_key():
    memory = hear(cue("C4 E4 G4"), SILENCE).staff
    heard = hear(cue("D4 A4", key="D major"), memory)
    assert heard.staff[row.PITCH].tolist() == [62, 66, 69, 62, 69]


@pytest.mark.parametrize("legato", [0.4, 1.0, 1.15])
def test_a_single_line_is_kept_whole_however_it_leaps(legato):
    notes = play("C6 C3 B5:1/16 A5:1/16 G2 C4", legato=legato).notes
    assert melody_line(notes).tolist() == notes.tolist()


@pytest.mark.parametrize("left", ["C3+E3+G3:2 " * 7, "C3:1/2 G3:1/2 E3:1/2 G3:1/2 " * 7])
def test_the_tune_is_found_over_a_left_hand(left):
    both = together(play(PHRASE, semitones=12), play(left)).notes
    assert melody_line(both).tolist() == play(PHRASE, semitones=12).notes.tolist()


def test_the_tune_is_found_among_parts_unless_one_is_named():
    pad, drone = play("E5+G5+C6:7 " * 2), play("G5 " * 14, part=1)
    band = together(pad, drone, play(PHRASE, part=2), play("C2 D2 E2 G2 " * 4, part=3))
    assert set(band.notes["part"][melody_mask(band)]) == {2}
    named = Performance(band.notes, part_names=("Pad", "Vocal", "Guitar", "Bass"))
    assert set(band.notes["part"][melody_mask(named)]) == {1}
