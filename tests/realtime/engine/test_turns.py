"""Cues, and who plays when."""

import pytest

from sideman.realtime.engine import commands
from sideman.realtime.engine.events import Answered, AnswerEnded, Cued
from sideman.tools.harness.processes import hung_notes
from tests.music import play, tune
from tests.rehearsal import PHRASE, START_S, Rehearsal, pitches

FIXED = {"pulse": "fixed", "tempo_bpm": 120}


def in_four(**controls):
    """At 120, with a bar line at the start."""
    link = commands.FollowLink(START_S, 120, 4)
    return Rehearsal(pulse="link", **controls).obey(link)


def causes(rehearsal):
    return [cued.cause for cued in rehearsal.told(Cued)]


def test_a_pause_is_answered_once_in_the_key_and_register_of_the_phrase():
    rehearsal = Rehearsal().play(tune("Eb major")).wait(60)
    (answer,) = rehearsal.answers
    assert answer.key == "Eb major"
    in_key = [pitch % 12 in (3, 5, 7, 8, 10, 0, 2) for pitch in pitches(answer)]
    assert sum(in_key) >= 0.85 * len(in_key)
    assert 50 <= min(pitches(answer)) <= max(pitches(answer)) <= 87
    assert [round(note.time_s - START_S, 3) for note in answer.notes] == pytest.approx(
        rehearsal.onsets_s, abs=0.001
    )
    assert not hung_notes(rehearsal.messages)
    assert [ended.interrupted for ended in rehearsal.told(AnswerEnded)] == [False]
    assert rehearsal.engine.wake_s == float("inf")


def test_the_pause_scales_with_the_tempo():
    def pause_s(beat_s):
        rehearsal = Rehearsal().play(tune(beat_s=beat_s))
        stopped_s = rehearsal.now_s
        return rehearsal.wait(5).told(Cued)[0].time_s - stopped_s

    assert pause_s(0.45) == pytest.approx(1.5 * 0.45, rel=0.1)
    assert pause_s(0.7) == pytest.approx(1.5 * 0.7, rel=0.1)


def test_the_gaps_in_slow_staccato_are_no_pause():
    rehearsal = Rehearsal(**FIXED).play("C4:2 D4:2 E4:2 F4:2 G4:2 A4:2 B4:2 C5:2", legato=0.2)
    assert not rehearsal.answers
    assert len(rehearsal.wait(3).answers) == 1


def test_a_long_note_is_no_pause():
    assert not Rehearsal().play("C4 E4 G4 C5:8 B4").answers


def test_stray_notes_get_no_answer():
    rehearsal = Rehearsal()
    for stray in ("C4", "D4", "E4+F4", "G4"):
        rehearsal.play(stray).wait(5)
    assert not rehearsal.answers


def test_the_answer_yields_at_the_players_first_note():
    rehearsal = Rehearsal(length_beats=16).play().wait_for_answer(0.05)
    assert hung_notes(rehearsal.messages)
    rehearsal.send("90 3C 40").wait(0.041)  # by when it is known to be no chord
    assert not hung_notes(rehearsal.messages)
    sent = len(rehearsal.sent)
    assert len(rehearsal.wait(4).sent) == sent
    assert [ended.interrupted for ended in rehearsal.told(AnswerEnded)] == [True]


def test_a_player_who_goes_on_before_the_answer_has_begun_keeps_their_phrase():
    rehearsal = in_four().play().wait(0.8)
    assert len(rehearsal.answers) == 1 and not rehearsal.sent
    rehearsal.play("E4").wait(3)  # alone, it would be a stray
    assert len(rehearsal.answers) == 2


def test_with_overlap_the_answer_goes_on_and_the_next_waits_for_it():
    rehearsal = Rehearsal(overlap=True, length_beats=16).play().wait_for_answer(0.1)
    rehearsal.play("E4 F4 G4").wait(30)
    first, second = rehearsal.answers
    assert len(rehearsal.onsets_s) == len(first.notes) + len(second.notes)


def test_manual_cue_answers_only_when_asked():
    rehearsal = Rehearsal(cue="manual").play().wait(20)
    assert not rehearsal.answers
    assert causes(rehearsal.obey(commands.Cue())) == ["command"]
    assert causes(rehearsal.wait(20).obey(commands.Cue())) == ["command"] * 2


def test_a_cue_with_nothing_played_says_so():
    rehearsal = Rehearsal()
    for command in (commands.Cue(), commands.Repeat(), commands.Vary(), commands.Forget()):
        rehearsal.obey(command)
    assert rehearsal.warnings == [
        "There is nothing to answer yet; play first.",
        *["There is no answer to play again yet."] * 2,
    ]
    assert not rehearsal.sent


def test_trading_keeps_the_form_through_rests_pickups_and_a_last_note_on_the_downbeat():
    rehearsal = in_four(cue="bars", trade_bars=2)
    rehearsal.play("C4 E4 G4 r:4 B4 C5 r:6 G4 C5 B4 A4 G4 r:4").wait(10)
    first, second = rehearsal.answers
    assert [first.bar_line_s - START_S, second.bar_line_s - START_S] == [4.0, 12.0]
    assert second.notes[-1].time_s + second.notes[-1].duration_s <= START_S + 16.001
    assert rehearsal.told(AnswerEnded)[0].time_s > START_S + 6


def test_trading_counts_the_bars_of_free_playing():
    rehearsal = Rehearsal(cue="bars", trade_bars=8).play(tune(beat_s=0.55)).wait(2)
    assert rehearsal.answers[0].bar_line_s - START_S == pytest.approx(32 * 0.55, abs=0.06)


def test_with_a_split_a_held_left_hand_neither_blocks_nor_interrupts():
    rehearsal = in_four(accompany="off", split=60, length_beats=8).send(
        "90 30 40", "90 34 40", "90 37 40"
    )
    rehearsal.play().wait_for_answer(0.1)
    assert rehearsal.time_s < 6.5
    rehearsal.play("C3+E3+G3").wait(10)
    (answer,) = rehearsal.answers
    assert len(rehearsal.onsets_s) == len(answer.notes)
    assert min(pitches(answer)) >= 60


def test_the_left_hands_chord_steers_the_answer():
    def share_of_f_major(chord):
        heard = []
        for seed in range(12):
            rehearsal = Rehearsal(seed=seed, split=60, length_beats=8)
            rehearsal.obey(commands.LockKey("C major"))
            rehearsal.send(*((0x90, pitch, 64) for pitch in chord)).play().wait(3)
            heard += pitches(rehearsal.answers[0])
        return sum(pitch % 12 in (5, 9, 0) for pitch in heard) / len(heard)

    assert share_of_f_major((53, 57, 48)) > share_of_f_major((55, 59, 50)) + 0.1


def test_a_surprising_chord_bends_the_line_from_its_next_note():
    rehearsal = in_four(accompany="off", split=60, length_beats=16).send(
        "90 30 40", "90 34 40", "90 37 40"
    )
    rehearsal.play().wait(4).send("80 30 00", "80 34 00", "80 37 00")
    rehearsal.play("Db3+F3+Ab3:12", legato=1).wait(20)
    whole, *_, rest = rehearsal.told(Answered)
    assert rest.number == whole.number
    assert len(rehearsal.onsets_s) == len(whole.notes)
    assert rehearsal.onsets_s == pytest.approx(
        [own.time_s - START_S for own in whole.notes], abs=0.03
    )
    played = [sent[1] % 12 for time_s, sent in rehearsal.sent if sent[0] == 0x90 and time_s > 8.1]
    assert sum(tone in (1, 5, 8) for tone in played) > 2 * sum(
        tone in (4, 9, 11) for tone in played
    )
    assert not hung_notes(rehearsal.messages)


def test_repeat_is_the_same_answer_and_vary_another():
    rehearsal = Rehearsal(length_beats=16).play().wait(15)
    rehearsal.obey(commands.Repeat()).wait(15).obey(commands.Vary()).wait(15)
    first, repeated, varied = map(pitches, rehearsal.answers)
    assert first == repeated != varied
    assert causes(rehearsal) == ["pause", "repeat", "vary"]


def test_a_loop_comes_round_each_whole_bar_until_the_player_returns():
    rehearsal = in_four(loop=True, length_beats=8).play().wait(14.1)
    assert [answer.bar_line_s - START_S for answer in rehearsal.answers] == [6, 10, 14, 18]
    assert len({tuple(pitches(answer)) for answer in rehearsal.answers}) == 1
    assert len(rehearsal.play("C4").wait(20).answers) == 4
    assert not hung_notes(rehearsal.messages)


def test_the_player_can_solo_over_a_loop():
    rehearsal = Rehearsal(overlap=True, length_beats=4).play().wait(10).set(loop=True)
    rehearsal.play().wait(5)
    assert set(causes(rehearsal)[1:]) == {"loop"}
    assert rehearsal.set(loop=False).engine.turn == "answering"


def test_mute_ends_the_answer_and_keeps_the_key_coming():
    rehearsal = Rehearsal().play().wait_for_answer(0.05).set(mute=True)
    assert not hung_notes(rehearsal.messages)
    rehearsal.play(tune("F# major", times=2)).wait(5).obey(commands.Cue()).obey(commands.Repeat())
    assert len(rehearsal.set(mute=False).wait(5).answers) == 1
    assert rehearsal.key == "F# major"


@pytest.mark.parametrize("command", [commands.Forget(), commands.NewSong()])
def test_what_is_forgotten_is_not_answered(command):
    rehearsal = Rehearsal().play().wait_for_answer(0.05).obey(command)
    assert not hung_notes(rehearsal.messages)
    rehearsal.obey(commands.Repeat()).obey(commands.Cue()).play().obey(command).wait(10)
    assert len(rehearsal.answers) == 1


def test_a_locked_key_rules_the_answer():
    rehearsal = Rehearsal().obey(commands.LockKey("A major")).play().wait(3)
    assert (rehearsal.key, rehearsal.answers[0].key) == ("A major", "A major")
    assert rehearsal.obey(commands.UnlockKey()).key == "C major"


@pytest.mark.parametrize("seed", range(4))
def test_answers_and_variations_keep_to_a_lock_whatever_was_played(seed):
    rehearsal = (
        Rehearsal(seed=seed).obey(commands.LockKey("G minor")).play(tune("G major")).wait(25)
    )
    rehearsal.obey(commands.LockKey("E major")).obey(commands.Vary())
    answer, varied = ([pitch % 12 for pitch in pitches(own)] for own in rehearsal.answers)
    assert answer.count(11) < answer.count(10) and varied.count(7) < varied.count(8)


def test_a_long_answer_does_not_end_the_song():
    rehearsal = Rehearsal(length_beats=64).play(tune("A major")).wait(36).play("C#5")
    assert rehearsal.wait(0.3).key == "A major"


def test_a_whole_song_gets_an_answer_of_a_few_bars():
    (answer,) = Rehearsal().play(play(f"{PHRASE} " * 20)).wait(3).answers
    assert answer.notes[-1].time_s - answer.notes[0].time_s < 32 * 60 / answer.tempo_bpm


@pytest.mark.parametrize("between", [commands.Stop(), commands.Cue()])
def test_a_phrase_can_be_taken_back_after_its_answer_was_stopped_or_asked_for_again(between):
    rehearsal = Rehearsal().play().wait_for_answer(0.1).obey(between).obey(commands.Forget())
    assert rehearsal.wait(60).play("C4").openings[-1].phrases == ()


def test_the_tail_of_an_answer_is_neither_struck_twice_nor_left_to_a_panic():
    def at_its_end():
        rehearsal = Rehearsal(on_beat=False, offset_ms=400).play().wait_for_answer()
        while not rehearsal.told(AnswerEnded):
            rehearsal.wait(0.01)
        return rehearsal, len(rehearsal.onsets_s)

    rehearsal, before = at_its_end()
    rehearsal.obey(commands.Cue()).wait(30)
    assert len(rehearsal.onsets_s) - before == len(rehearsal.answers[1].notes)
    rehearsal, _ = at_its_end()
    count = len(rehearsal.obey(commands.Panic()).sent)
    assert len(rehearsal.wait(5).sent) == count


def test_a_set_split_wins_over_what_is_heard():
    tune_in_the_bass = "C3 E3 G3 B3 A3 G3 D3 C3"
    assert Rehearsal().play(tune_in_the_bass).wait(5).answers
    assert not Rehearsal(split=60).play(tune_in_the_bass).wait(5).answers
