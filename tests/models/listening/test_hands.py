import math

import numpy as np
import pytest

from sideman.models.listening.hands import TOGETHER_S, Hands, in_melody, melody_mask, top_line
from sideman.models.music.performance import Performance
from sideman.tools.synthetic.comping import TEXTURES, comping
from sideman.trained.chord_models import hands_network
from tests.music import play, together, tune

HYMN = """G2+B3+D4+G4 E3+B3+E4+G4 D3+A3+D4+F#4 G3+B3+D4+G4 | F#3+A3+D4+A4 G3+G3+D4+B4
    D3+F#3+D4+A4 G2+B3+D4+G4:2 | G3+D4+G4+B4 C3+E4+G4+C5 G3+D4+G4+B4 D3+D4+F#4+A4 G2+B3+D4+G4:3"""


def played(performance, hands):
    """Each note as it was judged, with the time at which the verdict came."""
    verdicts = []
    for time_s, status, pitch, velocity in performance.messages().tolist():
        if (wake_s := hands.wake_s) <= time_s:
            verdicts += [(wake_s, note) for note in hands.advance(wake_s)]
        if status & 0xF0 == 0x90:
            verdicts += [(time_s, note) for note in hands.press(time_s, pitch, velocity)]
        elif status & 0xF0 == 0x80:
            verdicts += [(time_s, note) for note in hands.release(time_s, pitch)]
    wake_s = hands.wake_s
    return verdicts + [(wake_s, note) for note in hands.advance(math.inf)]


def melody(performance):
    return performance.notes["pitch"][in_melody(performance.notes, hands_network())].tolist()


@pytest.mark.parametrize("seed", range(3))
def test_live_verdicts_are_those_of_a_file_and_come_within_a_strike(seed):
    performance = comping(f"test {seed}", hands="both").performance
    verdicts = played(performance, Hands(hands_network()))
    whole = in_melody(performance.notes, hands_network())
    assert [note.is_melody for _, note in verdicts] == whole.tolist()
    assert all(0 < time_s - note.onset_s <= TOGETHER_S + 1e-9 for time_s, note in verdicts)


@pytest.mark.parametrize("texture", TEXTURES)
def test_a_tune_is_told_from_each_left_hand(texture):
    pieces = [comping(f"test {n}", texture=texture, hands="both", bars=8) for n in range(5)]
    right = [in_melody(p.performance.notes, hands_network()) == p.is_melody for p in pieces]
    assert np.concatenate(right).mean() > 0.95


@pytest.mark.parametrize(
    "left",
    [
        "C3+E3+G3:4 G2+D3+B3:4 A2+E3+C4:4 F2+C3+A3:4",
        "D3+F3+A3+C4:3/2 D3+F3+A3+C4:1/2 r:2 G3+B3+D4+F3:3/2 G3+B3+D4+F3:1/2 r:2",
        "A2 E3 A3 C4 A3 E3 A2 E3 F2 C3 F3 A3 C4 A3 F3 C3 ".replace(" ", ":1/2 "),
    ],
)
def test_comping_is_no_melody_once_the_tune_has_stopped(left):
    line = tune(number=2)
    assert melody(together(line, play(f"{left} " * 8))) == line.notes["pitch"].tolist()


@pytest.mark.parametrize("octaves", [-1, 0, 1, 2])
def test_a_bare_tune_is_all_melody_in_any_register(octaves):
    notes = tune("G major").notes
    notes["pitch"] += 12 * octaves + 12
    assert in_melody(notes, hands_network()).all()


@pytest.mark.parametrize("velocity", [1, 4, 20, 127])
def test_a_lone_note_after_a_bare_tune_is_melody_however_soft(velocity):
    both = together(tune(number=2), play("C5", start_s=11.0, velocity=velocity))
    assert in_melody(both.notes, hands_network()).all()


def test_a_hymn_has_its_tune_on_top_from_the_first_note():
    hymn = play(HYMN, beat_s=0.7)
    assert melody(hymn) == top_line(hymn.notes)["pitch"].tolist()
    assert melody(hymn)[:4] == [67, 67, 66, 67]


def test_a_flood_of_notes_is_all_judged():
    hands = Hands(hands_network())
    judged = [note for count in range(1000) for note in hands.press(1.0, count % 128, 64)]
    assert len(judged + hands.advance(2.0)) == 1000


def test_a_new_song_is_judged_as_a_first_one():
    hands, song = Hands(hands_network()), comping("test song", hands="both").performance
    played(play(HYMN, start_s=-7.0), hands)
    hands.new_song()
    assert played(song, hands) == played(song, Hands(hands_network()))


def test_in_a_file_a_single_line_is_kept_whole_and_a_named_part_wins():
    leaps = play("C6 C3 B5:1/16 A5:1/16 G2 C4", legato=1.15)
    assert melody_mask(leaps, hands_network()).all()
    band = together(play("E5+G5+C6:8 " * 4), tune(part=1), play("C2 D2 E2 G2 " * 8, part=2))
    assert set(band.notes["part"][melody_mask(band, hands_network())]) == {1}
    named = Performance(band.notes, part_names=("Pad", "Guitar", "Vocal"))
    assert set(band.notes["part"][melody_mask(named, hands_network())]) == {2}
