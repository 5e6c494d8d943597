from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sideman.models.errors import SidemanError
from sideman.models.melody.compose.key_notes import in_key
from sideman.models.melody.improviser import AnswerControls, CuePhrase, Improviser
from sideman.models.melody.style import Style
from sideman.models.music.keys import KEYS, Key
from sideman.models.music.performance import NOTE
from sideman.tools.evaluation.style.likeness import loops
from sideman.trained.catalogue import style_names
from tests.melodies import PHRASE, cue, improviser
from tests.music import play, together

MOTIF = "C4:1/2 A4:1/2 D4:1/2 B4:1/2 F4 " * 3
MOTIF_STEPS = bytes([60, 69, 62, 71])


def answers(asked=None, count=60, player=None, **controls):
    player = player or improviser()
    return [player.answer(asked or cue(), AnswerControls(**controls)) for _ in range(count)]


def pitches(played):
    return np.concatenate(played)["pitch"].astype(int)


def motif_share(player):
    played = answers(cue("E4 F4 G4 A4 G4 E4 D4 C4"), 200, player, notes=12)
    return np.mean([MOTIF_STEPS in bytes(notes["pitch"].tolist()) for notes in played])


@pytest.mark.parametrize("style", [*style_names(), "auto"])
def test_an_answer_is_a_phrase_in_the_players_key_and_range(style):
    played = answers(player=improviser(style))
    assert in_key(pitches(played), 0).mean() > (0.8 if style == "jazz" else 0.95)
    assert pitches(played).min() >= 55 and pitches(played).max() <= 77
    for notes in played:
        assert notes["onset_s"][[0, -1]].tolist() == [0, 6]  # as in the cue
        assert 7 <= len(notes) <= 28
        assert notes["pitch"][-1] % 12 in (0, 4, 7)
        assert not loops(notes["pitch"])


def test_a_seed_repeats_and_another_differs():
    first, again, other = (improviser(seed=seed).answer(cue()).tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_the_answer_is_the_same_in_every_key():
    in_c = improviser().answer(cue("C4 D4 E4 G4 E4"))
    in_f_sharp = improviser().answer(cue("C4 D4 E4 G4 E4", key="F#", semitones=-18))
    assert (in_c["pitch"] - 18).tolist() == in_f_sharp["pitch"].tolist()


def test_the_first_note_is_told_early_and_changes_nothing():
    told = []
    notes = improviser().answer(cue(), on_first=lambda *note: told.append(note))
    assert told == [(notes["pitch"][0], notes["velocity"][0])]
    assert notes.tolist() == improviser().answer(cue()).tolist()


def test_a_key_locked_against_the_cue_wins():
    assert in_key(pitches(answers(cue(key="F# major"))), Key.parse("F#").index).mean() > 0.99


def test_a_held_chord_steers_the_answer_and_ends_it():
    free, steered = (answers(cue(chord=chord)) for chord in ((), (50, 53, 57)))
    shares = [np.isin(pitches(played) % 12, (2, 5, 9)).mean() for played in (free, steered)]
    assert shares[1] > shares[0] + 0.15
    assert {notes["pitch"][-1] % 12 for notes in steered} <= {2, 5, 9}


@pytest.mark.parametrize("velocity", [25, 110])
def test_it_follows_the_players_loudness(velocity):
    played = np.concatenate(answers(cue(velocity=velocity), 5))
    assert played["velocity"].mean() == pytest.approx(velocity, abs=2)


@pytest.mark.parametrize("legato", [0.3, 0.95])
def test_it_follows_the_players_articulation(legato):
    notes = improviser().answer(cue(legato=legato))
    held = (notes["release_s"] - notes["onset_s"])[:-1] / np.diff(notes["onset_s"])
    assert np.median(held) == pytest.approx(legato, abs=0.03)


@pytest.mark.parametrize("offbeat", [0.5, 0.62])
def test_it_follows_the_players_swing(offbeat):
    pairs = ("C4 D4", "E4 G4", "A4 G4", "E4 D4", "C4 E4")
    text = " ".join(f"{pair.replace(' ', f':{offbeat} ')}:{1 - offbeat:.2f}" for pair in pairs)
    places = np.concatenate(answers(cue(f"{text} G4:2"), 20))["onset_s"] * 2 % 1
    assert np.median(places[places > 0.01]) == pytest.approx(offbeat)


def test_a_hard_swing_never_puts_one_note_on_another():
    swung = cue("C4:0.7 D4:0.3 E4:0.7 G4:0.3 A4:0.7 G4:0.3 C4")
    for notes in answers(swung, 30, density=1, adventurousness=1, beats=16):
        assert np.diff(notes["onset_s"]).min() > 0.04


def test_length_can_be_set_three_ways():
    assert {len(notes) for notes in answers(count=10, notes=23)} == {23}
    assert {notes["onset_s"][-1] for notes in answers(count=10, length=2)} == {12}
    assert all(7 < notes["release_s"][-1] <= 8 for notes in answers(count=10, beats=16))


@pytest.mark.parametrize(
    ("dial", "measure"),
    [
        ("density", len),
        ("adventurousness", lambda notes: np.mean(np.abs(np.diff(notes["pitch"])) > 5)),
        ("quoting", lambda notes: len(triples(notes) & triples(cue().notes)) / len(notes)),
    ],
)
def test_each_dial_raises_what_it_names(dial, measure):
    low, middle, high = (
        np.mean([measure(notes) for notes in answers(**{dial: value})]) for value in (0, 0.5, 1)
    )
    assert 1.1 * low < middle < high / 1.1


def triples(notes):
    line = notes["pitch"].tolist()
    return set(zip(line, line[1:], line[2:], strict=False))


def test_full_quoting_neither_repeats_the_cue_nor_loops():
    for text in (PHRASE, "C4:1/2 D4:1/2 " * 8, "G4:1/2 " * 16):
        for notes in answers(cue(text), 20, quoting=1, adventurousness=0):
            assert notes["pitch"].tolist() != cue(text).notes["pitch"].tolist()
            assert not loops(notes["pitch"])


@pytest.mark.parametrize("bounds", [{"lowest": 84}, {"highest": 48}, {"lowest": 61, "highest": 61}])
def test_a_set_range_is_kept_wherever_the_cue_was(bounds):
    played = pitches(answers(count=10, **bounds))
    assert played.min() >= bounds.get("lowest", 0) and played.max() <= bounds.get("highest", 127)


@pytest.mark.parametrize("bad", [{"density": np.nan}, {"notes": 0}, {"lowest": 70, "highest": 60}])
def test_impossible_controls_are_refused_by_name(bad):
    with pytest.raises(SidemanError, match=next(iter(bad))):
        AnswerControls(**bad)


def test_the_left_hand_does_not_drag_the_answer_down():
    hands = together(play(PHRASE), play("C2+G2:4 F2+C3:4 G2+D3:4 C2+G2:2"))
    assert pitches(answers(replace(cue(), notes=hands.notes))).min() >= 55


def test_a_variation_keeps_much_and_changes_something():
    player = improviser()
    assert len(player.vary()) == 0
    kept = []
    for _ in range(20):
        theme, varied = player.answer(cue()), player.vary()
        assert theme["pitch"].tolist() != varied["pitch"].tolist()
        kept.append(
            np.mean([a == b for a, b in zip(theme["pitch"], varied["pitch"], strict=False)])
        )
    assert np.mean(kept) > 0.5


def test_a_learned_motif_comes_back_in_another_style_and_in_a_saved_one(tmp_path):
    player = improviser()
    assert motif_share(player) < 0.01
    for _ in range(3):
        player.learn(cue(MOTIF))
    player.as_style("mine").save(tmp_path / "mine.safetensors")
    assert motif_share(Improviser(Style.load(tmp_path / "mine.safetensors"), 0)) > 0.05
    player.set_style(improviser("irish").as_style("irish"))
    assert motif_share(player) > 0.05


def test_forgetting_a_phrase_is_as_if_it_had_not_been_played():
    forgetful, other = improviser(), improviser()
    forgetful.forget_last_phrase()
    for player in (forgetful, other):
        player.learn(cue())
    forgetful.learn(cue(MOTIF))
    forgetful.forget_last_phrase()
    assert forgetful.answer(cue()).tolist() == other.answer(cue()).tolist()


def test_an_evenings_learning_stays_bounded():
    player = improviser()
    for _ in range(600):
        player.learn(cue(MOTIF))
    assert np.abs(player.as_style("").pitch.weights).max() < 8
    assert not any(loops(notes["pitch"]) for notes in answers(cue(MOTIF), 20, player))


note = st.tuples(st.floats(0, 20), st.floats(0, 9), st.integers(0, 127), st.integers(1, 127))
dial = st.floats(0, 1)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(note, min_size=1, max_size=40), min_size=1, max_size=3),
    st.sampled_from([None, *KEYS]),
    st.floats(0.15, 2),
    st.lists(st.integers(0, 127), max_size=3),
    st.builds(
        AnswerControls,
        beats=st.none() | st.floats(0, 16),
        adventurousness=dial,
        quoting=dial,
        density=dial,
    ),
)
def test_any_cue_gets_a_playable_answer(phrases, key, period_s, chord, controls):
    player = improviser("auto")
    for phrase in phrases:
        played = [(onset, onset + held, *rest, 0) for onset, held, *rest in sorted(phrase)]
        asked = CuePhrase(np.array(played, NOTE), key, 0.3, period_s, tuple(chord))
        for notes in (player.answer(asked, controls), player.vary(controls)):
            assert notes["onset_s"][0] == 0
            assert (notes["onset_s"] < notes["release_s"]).all()
            assert (notes["release_s"][:-1] <= notes["onset_s"][1:]).all()
            assert ((notes["pitch"] >= 0) & (notes["pitch"] <= 127)).all()
            assert ((notes["velocity"] >= 1) & (notes["velocity"] <= 127)).all()
        player.learn(asked)
