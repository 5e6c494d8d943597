"""Where answers fall: on the player's beat, a fixed or tapped tempo, or MIDI clock."""

import random

import numpy as np
import pytest

from sideman.realtime.engine import commands
from sideman.realtime.engine.output.schedule import Replace, StartAtOnce
from sideman.tools.harness.processes import hung_notes
from tests.music import play, tune
from tests.rehearsal import PHRASE, START_S, Rehearsal, messages_of


def ticks(from_s, beats, beat_s, jitter_s=0.0):
    jitter = random.Random(0)
    return [
        (from_s + beat_s * tick / 24 + jitter.uniform(0, jitter_s), "F8")
        for tick in range(round(24 * beats))
    ]


def off_beat_s(time_s, origin_s, beat_s):
    return abs((time_s - origin_s + beat_s / 2) % beat_s - beat_s / 2)


@pytest.mark.parametrize("beat_s", [0.43, 0.5, 0.68, 0.8])
def test_an_answer_enters_on_the_players_beat_and_keeps_their_tempo(beat_s):
    (answer,) = Rehearsal().wait(0.137).play(tune(beat_s=beat_s)).wait(5).answers
    assert off_beat_s(answer.bar_line_s - START_S, 0.137, beat_s) < 0.03
    assert answer.tempo_bpm == pytest.approx(60 / beat_s, rel=0.02)


@pytest.mark.parametrize(("late_s", "entry_s"), [(0.03, 4.03), (0.2, 4.5)])
def test_a_pedal_enters_on_the_next_beat_unless_it_only_just_missed_one(late_s, entry_s):
    rehearsal = Rehearsal(pulse="fixed", tempo_bpm=120).play(PHRASE, legato=1).wait(late_s)
    assert rehearsal.obey(commands.Cue()).wait(1).onsets_s[0] == pytest.approx(entry_s, abs=0.001)


def test_without_beat_alignment_the_first_note_is_due_at_the_cue():
    rehearsal = Rehearsal(on_beat=False, offset_ms=40).play().wait(0.1234).obey(commands.Cue())
    assert rehearsal.time_s - 0.001 < rehearsal.onsets_s[0] <= rehearsal.time_s
    begun = [sent[1:] for sent in rehearsal.wait(20).messages if sent[0] == 0x90]
    assert begun == [(note.pitch, note.velocity) for note in rehearsal.answers[0].notes]
    assert len(rehearsal.messages) == 2 * len(begun)


def test_an_offset_sends_every_note_early():
    rehearsal = Rehearsal(offset_ms=120).play().wait(20)
    heard_s = [note.time_s - START_S - 0.12 for note in rehearsal.answers[0].notes]
    assert rehearsal.onsets_s == pytest.approx(heard_s, abs=0.001)


def test_taps_set_the_tempo_and_the_beat():
    rehearsal = Rehearsal()
    for gap_s in (0.2, 1.9, 0.75, 0.75, 0.01, 0.74, 0.75):  # a false start, and a bounce
        rehearsal.wait(gap_s).obey(commands.Tap())
    tapped_s = rehearsal.time_s
    (answer,) = rehearsal.wait(0.3).play().wait(5).answers
    assert answer.tempo_bpm == pytest.approx(80, abs=0.1)
    assert off_beat_s(answer.bar_line_s - START_S, tapped_s, 0.75) < 0.01


@pytest.mark.parametrize(
    ("transport", "beat_zero_s"),
    [
        ([(0.29, "FA")], 0.3),
        ([(0.28, "F2 06 00"), (0.29, "FB")], 0.3 - 1.5 * 0.6),  # six sixteenths into the song
        ([(0.29, "FA"), (0.59, "FC"), (0.79, "FB")], 0.5),
    ],
)
def test_an_answer_falls_on_the_beats_of_midi_clock(transport, beat_zero_s):
    clock = ticks(0, 16, 0.6, jitter_s=0.002)
    phrase = messages_of(play(PHRASE, beat_s=0.47, start_s=1))
    answer = Rehearsal(pulse="clock").stream(clock + transport + phrase).answers[0]
    assert off_beat_s(answer.bar_line_s - START_S, beat_zero_s, 0.6) < 0.005
    assert answer.tempo_bpm == pytest.approx(100, abs=0.3)


def test_an_answer_follows_a_clock_that_changes_tempo():
    def beats_of_notes(later_beat_s):
        clock = ticks(0, 12, 0.5) + ticks(6, 40, later_beat_s)
        rehearsal = Rehearsal(pulse="clock", length_beats=32)
        rehearsal.stream(clock + messages_of(play(PHRASE)))
        assert not hung_notes(rehearsal.messages)
        return [(time_s - 6) / later_beat_s for time_s in rehearsal.onsets_s][-6:]

    assert beats_of_notes(0.42) == pytest.approx(beats_of_notes(0.5), abs=0.02)


def test_a_stop_ends_the_answer():
    rehearsal = Rehearsal(pulse="clock").stream(ticks(0, 10.1, 0.5) + messages_of(play(PHRASE)))
    assert rehearsal.engine.turn == "answering"
    assert rehearsal.send("FC").engine.turn == "listening"
    assert not hung_notes(rehearsal.messages)


def test_trading_with_a_clock_uses_its_bar_lines():
    phrase = messages_of(play("G3 C4 E4 G4 C5", start_s=1.5))  # from a pickup
    rehearsal = Rehearsal(pulse="clock", cue="bars", trade_bars=2)
    rehearsal.stream([(0, "FA"), *ticks(0, 14, 0.5), *phrase])
    assert rehearsal.answers[0].bar_line_s - START_S == pytest.approx(6.0, abs=0.002)


def test_a_second_clock_is_ignored_and_a_lost_one_gives_way_to_the_player():
    rehearsal = Rehearsal(pulse="clock", cue="manual").play(tune())
    for _ in range(48):
        rehearsal.wait(0.015).send("F8", source="daw").wait(0.015).send("F8", source="keyboard")
    rehearsal.obey(commands.Cue()).obey(commands.Stop()).wait(9).play(tune()).obey(commands.Cue())
    tempi = [answer.tempo_bpm for answer in rehearsal.answers]
    assert tempi == pytest.approx([60 / 0.72, 120], rel=0.02)


def test_sent_clock_starts_keeps_time_through_a_panic_and_stops():
    rehearsal = Rehearsal(pulse="fixed", tempo_bpm=125, send_clock=True).play().wait(5)
    rehearsal.obey(commands.Panic()).wait(600).set(send_clock=False).wait(5)
    clock = [(time_s, sent[0]) for time_s, sent in rehearsal.sent if sent[0] >= 0xF0]
    assert [status for _, status in clock] == [0xFA, *[0xF8] * (len(clock) - 2), 0xFC]
    ticks_s = np.array([time_s for time_s, _ in clock[1:-1]])
    assert np.diff(ticks_s) == pytest.approx(0.02, abs=1e-6)
    assert abs(ticks_s[::24] - (rehearsal.answers[0].bar_line_s - START_S)).min() < 0.001


def test_a_synth_that_arrives_late_gets_a_start_of_its_own():
    rehearsal = Rehearsal(send_clock=True, pulse="fixed").wait(2.2)
    rehearsal.engine.greet_output(rehearsal.now_s)
    transport = [sent for sent in rehearsal.wait(3).messages if sent != (0xF8,)]
    assert transport == [(0xFA,), (0xFC,), (0xFA,)]


def test_sent_clock_settles_on_free_playing():
    rehearsal = Rehearsal(send_clock=True).wait(0.2).play(tune(beat_s=0.6, times=2))
    beats_s = [time_s for time_s, sent in rehearsal.sent if sent == (0xF8,)][::24]
    assert max(off_beat_s(beat_s, 0.2, 0.6) for beat_s in beats_s[-16:]) < 0.03


@pytest.mark.parametrize("music", [PHRASE, "C3+E3+G3 F3+A3+C4"])
def test_a_cue_that_is_due_orders_its_first_note_before_the_rest(music):
    rehearsal = Rehearsal(on_beat=False, split=61, cue="manual").play(music).obey(commands.Cue())
    assert [type(order) for _, order in rehearsal.orders][:2] == [StartAtOnce, Replace]
