from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sideman.models.errors import SidemanError
from sideman.models.melody.improviser import Improviser, upbeat_beats
from sideman.models.melody.style import Style
from sideman.models.melody.training import predict_pitches
from sideman.models.melody.turn import AnswerControls, CuePhrase, Place
from sideman.models.music.chords import QUALITY_STEPS, Chord, ChordChange, PlannedChord
from sideman.models.music.keys import Key
from sideman.models.music.performance import NOTE
from sideman.models.music.scales import SCALE_STEPS, Scale
from sideman.models.music.timeline import Metre, Timeline
from sideman.trained.catalogue import style_names
from tests.melodies import PHRASE, changes, cue, improviser, shipped

FIXTURES = Path(__file__).parents[2] / "fixtures"
QUESTION = "G3 | C4 D4:1/2 E4:1/2 G4 E4 | A4 G4 E4 C4 | F4 E4:1/2 D4:1/2 E4 C4 | D4:3"
JIG = "G4:1/3 " + "C5:1/3 B4:1/3 C5:1/3 G4:2/3 E4:1/3 F4:1/3 E4:1/3 D4:1/3 G4 " * 2
MOTIF = "C4:1/2 A4:1/2 D4:1/2 B4:1/2 F4:2 " * 3
C_MAJOR, TIMELINE = Scale(0, "major"), Timeline(0.0, 0.5)


def answers(asked=None, count=20, player=None, place=None, **controls):
    player, wishes = player or improviser(), AnswerControls(**controls)
    return [player.answer(asked or cue(), wishes, place or Place()) for _ in range(count)]


def pitches(*played):
    return np.array([note.pitch for answer in played for note in answer.notes])


def onsets(answer):
    return [note.onset_beats for note in answer.notes]


def chord_at(answer, beat):
    return [chord for start, chord in answer.chords if start <= max(beat, 0)][-1]


def downbeats_in_chord(played):
    downbeats = [(one, note) for one in played for note in one.notes if note.onset_beats % 4 == 0]
    return np.mean(
        [
            note.pitch % 12 in chord_at(one, note.onset_beats).pitch_classes
            for one, note in downbeats
        ]
    )


def surprise(answer):
    """In bits a note, to the default style."""
    staff = np.hstack([answer.draft.outline.before, answer.draft.line])
    bits, _ = predict_pitches(shipped("default").pitch, staff, np.arange(128))
    return bits[-len(answer.notes) :].mean()


def kept(asked, answer):
    """The share of its notes that are the cue's own, in their places."""
    beats = asked.timeline.beats(asked.notes["onset_s"]).round(3)
    own = set(zip(beats.tolist(), asked.notes["pitch"].tolist(), strict=True))
    return np.mean([(round(note.onset_beats, 3), note.pitch) in own for note in answer.notes])


@pytest.mark.parametrize("style", [*style_names(), "auto", "format 1"])
def test_an_open_question_gets_four_bars_that_enter_as_it_did_and_close(style):
    old = style == "format 1"
    player = (
        Improviser(Style.load(FIXTURES / "style-1.safetensors"), 0) if old else improviser(style)
    )
    for answer in answers(cue(QUESTION, upbeat=1), 8, player):
        last = answer.notes[-1]
        assert (answer.bars, onsets(answer)[0]) == (4, -1)
        assert last.onset_beats in (8, 12, 14) and last.pitch % 12 == 0
        assert last.release_beats + 0.9 > 14 or last.release_beats > last.onset_beats + 4
        assert chord_at(answer, last.onset_beats) == Chord(0)
        assert 7 <= len(answer.notes) <= 28
        assert pitches(answer).min() >= 50 and pitches(answer).max() <= 74


def test_a_jig_is_answered_in_its_metre():
    asked = cue(JIG, metre="6/8", upbeat=1 / 3)
    assert upbeat_beats(asked) == pytest.approx(1 / 3)
    for answer in answers(asked, 8, improviser("irish")):
        assert (answer.bars, str(answer.metre)) == (4, "6/8")
        sixths = 6 * np.array(onsets(answer))
        assert sixths[0] == pytest.approx(-2) and sixths == pytest.approx(sixths.round())


@pytest.mark.parametrize(("earliest", "entry"), [(-1, -1), (-0.5, 0), (0, 0), (1.2, 2)])
def test_nothing_sounds_before_there_is_room(earliest, entry):
    (answer,) = answers(cue(QUESTION, upbeat=1), 1, place=Place(earliest_beat=earliest))
    assert onsets(answer)[0] == entry


def test_an_answer_due_at_once_is_told_its_first_note_early():
    told, place = [], Place(earliest_beat=1, at_once=True)
    answer = improviser().answer(cue(), place=place, on_first=lambda *note: told.append(note))
    assert told == [answer.notes[0][2:]] and onsets(answer)[0] == 1
    assert answer == improviser().answer(cue(), place=place)


def test_a_first_note_due_at_once_keeps_to_the_chord_the_lock_and_the_range():
    place, locked = (
        Place(earliest_beat=0, at_once=True),
        replace(cue("E4 B4 E4 B4", "Cm"), is_locked=True),
    )
    over_a_chord = answers(count=8, place=replace(place, chords=changes("Db")), lowest=80)
    assert {answer.notes[0].pitch for answer in over_a_chord} <= {80, 85, 89, 92}
    assert not {answer.notes[0].pitch % 12 for answer in answers(locked, 8, place=place)} & {4, 11}


def test_an_answer_follows_from_the_seed_and_the_count():
    first, second = answers(count=2)
    later = improviser()
    later.count = 1
    assert later.answer(cue()) == second != first != improviser(seed=1).answer(cue())


def test_the_answer_is_the_same_in_every_key():
    in_c = improviser().answer(cue("C4 D4 E4 G4 E4"))
    in_f_sharp = improviser().answer(cue("C4 D4 E4 G4 E4", key="F#", semitones=-18))
    assert (pitches(in_c) - 18).tolist() == pitches(in_f_sharp).tolist()


@pytest.mark.parametrize("key", ["C minor", "F# major"])
def test_a_key_locked_against_the_cue_wins(key):
    played = answers(replace(cue(key=key), is_locked=True))
    assert np.isin(pitches(*played) % 12, Key.parse(key).scale).all()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("dorian", "D4 F4 G4 A4 | B4:2 A4 G4 | F4 G4 B4 A4 | E4:4"),
        ("mixolydian", "D4 F#4 A4 C5 | B4:2 A4 G4 | F#4 G4 C5 A4 | E4:4"),
        ("blues", "D4 F4 G4 Ab4:1/2 A4:1/2 | C5:2 A4 G4 | F4 G4 F4 D4 | C4:4"),
    ],
)
def test_a_modal_cue_is_answered_in_its_scale_and_comes_home(name, text):
    scale = Scale(2, name)
    played = answers(cue(text, scale))
    assert np.isin(pitches(*played) % 12, scale.pitch_classes).mean() > 0.95
    assert {answer.notes[-1].pitch % 12 for answer in played} == {2}


def test_a_pentatonic_riff_gets_a_pentatonic_answer():
    riff = "A4 A4:1/2 G4:1/2 B4 A4:1/2 G4:1/2 | E4 D4:1/2 E4:3/2 E4:1/2 G4:1/2 " * 2
    assert np.isin(pitches(*answers(cue(riff, "Em"), 8)) % 12, (2, 4, 7, 9, 11)).mean() > 0.98


def test_chromatic_notes_pass_and_resolve():
    played = answers(player=improviser("jazz"), adventurousness=1, quoting=0)
    moves = [pair for answer in played for pair in pairwise(answer.notes)]
    strays = [pair for pair in moves if pair[0].pitch % 12 not in C_MAJOR.pitch_classes]
    assert len(strays) > 10
    for note, following in strays:
        assert note.onset_beats % 2 and following.onset_beats - note.onset_beats <= 0.5 + 1e-6
        assert abs(following.pitch - note.pitch) <= 2


@pytest.mark.parametrize("style", ["pop", "irish", "jazz"])
def test_it_plays_the_changes_in_each_chords_scale(style):
    place = Place(bars=4, chords=changes("Dm7 G7 Dbmaj7 Ab"))
    played = answers(player=improviser(style), place=place)
    assert downbeats_in_chord(played) > 0.8
    held = [n for one in played for n in one.notes if n.onset_beats >= 8 and n[1] - n[0] > 0.5]
    assert held and not {note.pitch % 12 for note in held} & {4, 9, 11}


def test_the_cues_chords_come_again_and_close():
    chords = [ChordChange(beat / 2, chord) for beat, chord in changes("C G Am F")]
    (answer,) = answers(replace(cue(), chords=chords), 1)
    planned = [(beat, chord.name()) for beat, chord in answer.chords]
    assert planned == [(0, "C"), (4, "G"), (8, "Am"), (10, "G"), (12, "C")]


def test_a_bent_line_keeps_its_past_and_its_rhythm_and_fits_the_new_chords():
    player, surprise = improviser(), changes("C G Eb Ab")
    played = answers(player=player, place=Place(bars=4, chords=changes("C G Am F")))
    bent = [player.bend(answer, 8, surprise) for answer in played]
    for before, after in zip(played, bent, strict=True):
        count = sum(onset < 8 for onset in onsets(before))
        assert onsets(before) == onsets(after)
        assert pitches(before)[:count].tolist() == pitches(after)[:count].tolist()
        assert not np.isin(pitches(after)[count:] % 12, (4, 11)).any()
    assert downbeats_in_chord(bent) > 0.9 and player.count == len(played)


def solo(phrases, loudness=70, busyness=0.5):
    player, played = improviser("pop"), [None]
    place = Place(bars=4, earliest_beat=-1, chords=changes("C G Am F"))
    for _ in range(phrases):
        played.append(player.solo(played[-1], C_MAJOR, TIMELINE, place, loudness, busyness))
    return played[1:]


def test_a_solo_breathes_and_moves_on():
    played = solo(16)
    assert all(phrase.notes[-1].release_beats <= 15 for phrase in played)
    assert len({tuple(pitches(phrase)) for phrase in played}) == 16
    assert downbeats_in_chord(played) > 0.8


def test_a_solo_follows_the_players_loudness_and_busyness():
    calm, wild = solo(6, 40, 0), solo(6, 110, 1)
    assert len(pitches(*wild)) > 1.8 * len(pitches(*calm))
    for played, loudness in ((calm, 40), (wild, 110)):
        velocities = [note.velocity for phrase in played for note in phrase.notes]
        assert np.mean(velocities) == pytest.approx(loudness, abs=4)


@pytest.mark.parametrize(("velocity", "legato"), [(25, 0.3), (110, 0.95)])
def test_it_follows_the_players_loudness_and_articulation(velocity, legato):
    (answer,) = answers(cue(velocity=velocity, legato=legato), 1)
    begun, ended, _, velocities = np.array(answer.notes).T
    assert velocities.mean() == pytest.approx(velocity, abs=2)
    assert np.median((ended - begun)[:-1] / np.diff(begun)) == pytest.approx(legato, abs=0.03)


@pytest.mark.parametrize("offbeat", [0.5, 0.62, 0.7])
def test_it_follows_the_players_swing(offbeat):
    pairs = ("C4 D4", "E4 G4", "A4 G4", "E4 D4", "C4 E4")
    text = " ".join(f"{pair.replace(' ', f':{offbeat} ')}:{1 - offbeat:.2f}" for pair in pairs)
    played = answers(cue(f"{text} G4:2"), 8)
    places = np.concatenate(list(map(onsets, played))) % 1
    assert np.median(places[places > 0.01]) == pytest.approx(offbeat)
    for answer in answers(cue(f"{text} G4:2"), 8, density=1, adventurousness=1):
        assert np.diff(onsets(answer)).min() > 0.08


def test_length_can_be_set_four_ways():
    assert {len(answer.notes) for answer in answers(count=4, notes=53)} == {53}
    assert {answer.bars for answer in answers(count=2, length=2)} == {8}
    assert {answer.bars for answer in answers(count=2, place=Place(bars=13))} == {13}
    assert all(4 < answer.notes[-1].release_beats <= 6 for answer in answers(count=4, beats=6))


@pytest.mark.parametrize(
    ("dial", "measure"),
    [
        ("density", lambda answer: len(answer.notes)),
        (
            "adventurousness",
            surprise,
        ),
        ("quoting", lambda answer: kept(cue(), answer)),
    ],
)
def test_each_dial_raises_what_it_names(dial, measure):
    low, middle, high = (
        np.mean([measure(answer) for answer in answers(count=20, **{dial: value})])
        for value in (0, 0.5, 1)
    )
    assert 1.1 * low < middle < high / 1.1


@pytest.mark.parametrize("text", [PHRASE, "C4:1/2 D4:1/2 " * 15 + "C4", "C4 E4 G4 E4 " * 3 + "C4"])
def test_full_quoting_is_no_echo_and_does_not_stick(text):
    for answer in answers(cue(text), 10, quoting=1, adventurousness=0):
        assert pitches(answer).tolist() != cue(text).notes["pitch"].tolist()
        bars = [[(n[0] % 4, n.pitch) for n in answer.notes if n[0] // 4 == at] for at in range(4)]
        assert max(map(bars.count, bars)) < 3


@pytest.mark.parametrize("bounds", [{"lowest": 84}, {"highest": 48}, {"lowest": 61, "highest": 61}])
def test_a_set_range_is_kept_wherever_the_cue_was(bounds):
    played = pitches(*answers(count=3, **bounds))
    assert played.min() >= bounds.get("lowest", 0) and played.max() <= bounds.get("highest", 127)


@pytest.mark.parametrize("bad", [{"density": np.nan}, {"notes": 0}, {"lowest": 70, "highest": 60}])
def test_impossible_controls_are_refused_by_name(bad):
    with pytest.raises(SidemanError, match=next(iter(bad))):
        AnswerControls(**bad)


def test_a_variation_keeps_much_and_changes_something():
    player, shares = improviser(), []
    for theme in answers(count=10, player=player):
        varied = player.vary(theme, theme.scale)
        assert pitches(theme).tolist() != pitches(varied).tolist() and varied.bars == theme.bars
        own = {(note.onset_beats, note.pitch) for note in theme.notes}
        shares.append(np.mean([(note.onset_beats, note.pitch) in own for note in varied.notes]))
    assert np.mean(shares) > 0.5


def test_a_variation_is_in_the_key_that_now_holds():
    player, scale = improviser(), Scale(4, "minor")
    varied = [player.vary(theme, scale) for theme in answers(count=8, player=player)]
    assert np.isin(pitches(*varied) % 12, scale.pitch_classes).mean() > 0.97
    assert {chord_at(answer, 15) for answer in varied} == {Chord(4, "min")}


def motif_share(player):
    played = answers(cue("E4 F4 G4 A4 G4 E4 D4 C4"), 40, player, Place(bars=4), quoting=0.3)
    figures = bytes([60, 69, 62]), bytes([69, 62, 71])
    lines = [bytes(pitches(one).tolist()) for one in played]
    return np.mean([any(figure in line for figure in figures) for line in lines])


def test_a_learned_motif_comes_back_in_another_style_and_in_a_saved_one(tmp_path):
    player = improviser()
    assert motif_share(player) < 0.03
    for _ in range(3):
        player.learn(cue(MOTIF))
    player.as_style("mine").save(tmp_path / "mine.safetensors")
    assert motif_share(Improviser(Style.load(tmp_path / "mine.safetensors"), 0)) > 0.04
    player.set_style(improviser("irish").as_style("irish"))
    assert motif_share(player) > 0.04


def test_forgetting_a_phrase_is_as_if_it_had_not_been_played():
    forgetful, other = improviser(), improviser()
    forgetful.forget_last_phrase()
    for player in (forgetful, other):
        player.learn(cue())
    forgetful.learn(cue(MOTIF))
    forgetful.forget_last_phrase()
    assert forgetful.answer(cue()) == other.answer(cue())


def test_an_evenings_learning_stays_bounded():
    player = improviser()
    for _ in range(600):
        player.learn(cue(MOTIF))
    assert np.abs(player.as_style("").pitch.weights).max() < 10


note = st.tuples(st.floats(0, 20), st.floats(0, 9), st.integers(0, 127), st.integers(1, 127))
dial, tone = st.floats(0, 1), st.integers(0, 11)
scales = st.none() | st.builds(Scale, tone, st.sampled_from(list(SCALE_STEPS)))
chords = st.lists(
    st.builds(
        PlannedChord,
        st.floats(-2, 20),
        st.none() | st.builds(Chord, tone, st.sampled_from(list(QUALITY_STEPS))),
    ),
    max_size=4,
).map(lambda planned: sorted(planned, key=lambda one: one.beat))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(note, min_size=1, max_size=40), min_size=1, max_size=2),
    st.tuples(scales, scales),
    st.builds(
        Timeline, dial, st.floats(0.15, 2), st.builds(Metre, st.integers(1, 12), st.booleans())
    ),
    st.builds(
        Place,
        bars=st.none() | st.integers(1, 6),
        earliest_beat=st.integers(-3, 3),
        at_once=st.booleans(),
        chords=chords,
        closes=st.booleans(),
    ),
    chords,
    st.builds(
        AnswerControls,
        beats=st.none() | st.floats(0, 16),
        notes=st.none() | st.integers(1, 20),
        adventurousness=dial,
        quoting=dial,
        density=dial,
    ),
)
def test_any_cue_gets_a_playable_answer(phrases, scales, timeline, place, surprise, controls):
    player = improviser("auto")
    for phrase in phrases:
        played = [(onset, onset + held, *rest, 0) for onset, held, *rest in sorted(phrase)]
        under = [ChordChange(*chord) for chord in surprise]
        asked = CuePhrase(np.array(played, NOTE), scales[0], timeline, under, place.closes)
        answer = player.answer(asked, controls, place)
        for line in (
            answer,
            player.vary(answer, scales[1], controls),
            player.bend(answer, 1.5, surprise),
            player.solo(answer, scales[1], timeline, place, 64, controls.density, controls),
        ):
            begun, ended, pitch, velocity = np.array(line.notes).T
            assert begun[0] >= place.earliest_beat and ended[-1] <= line.beats
            assert (begun < ended).all() and (ended[:-1] <= begun[1:]).all()
            assert ((pitch >= 0) & (pitch <= 127) & (velocity >= 1) & (velocity <= 127)).all()
        player.learn(asked)
