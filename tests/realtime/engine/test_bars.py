"""Bars on stage: what is published, where turns fall, the click and the clock."""

from itertools import groupby
from types import SimpleNamespace

import numpy as np
import pytest

from sideman.models.listening.analysis import analyse
from sideman.models.music.harte import read_harte
from sideman.models.music.timeline import Metre, Timeline
from sideman.realtime.engine import commands
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.events import Answered, AnswerEnded, BeatHeard, ChordHeard, PartPlanned
from sideman.realtime.engine.parts.trade import Trade
from sideman.realtime.engine.played import PlayedNote
from sideman.tools.harness.processes import hung_notes
from sideman.tools.synthetic.comping import comping
from tests.music import play, together, tune
from tests.rehearsal import START_S, Rehearsal, messages_of, models

FIXED = {"pulse": "fixed", "tempo_bpm": 120}
LOOP = "C3+E3+G3 " * 4 + "G2+B2+D3 " * 4 + "A2+C3+E3 " * 4 + "F2+A2+C3 " * 4
LOOP_CHORDS = [read_harte(label) for label in ("C", "G", "A:min", "F")]
FOUR_BARS = "C5 E5:1/2 F5:1/2 G5 E5 | D5 G5:1/2 F5:1/2 D5 B4 | C5 E5 A5 G5:1/2 E5:1/2 | F5 A4 C5:2"


def bar_lines_s(rehearsal):
    return [answer.bar_line_s - START_S for answer in rehearsal.answers]


def clicks(rehearsal):
    return [(round(time_s, 3), sent[1]) for time_s, sent in rehearsal.sent if sent[0] == 0x99]


def test_the_stage_publishes_the_beats_and_chords_that_a_file_gives():
    music = comping("live and batch", texture="ballad", bars=8).performance
    live = Rehearsal(cue="manual").play(music).wait(0.1)
    _, beats, chords = analyse(music, models().key, models().time, models().chords)
    told = live.told(BeatHeard)[: len(beats)]
    assert [(own.place, own.metre) for own in told] == [
        (own.place, str(own.metre)) for own in beats
    ]
    assert [own.time_s - START_S for own in told] == pytest.approx(
        [own.time_s for own in beats], abs=0.003
    )
    names = [read_harte(own.chord) for own in live.told(ChordHeard) if own.chord]
    changes = [
        chord for before, chord in zip([None, *names], names, strict=False) if chord != before
    ]
    assert changes == [own.chord for own in chords if own.chord]


def test_a_loop_played_once_is_foretold():
    last = (
        Rehearsal(cue="manual").play(LOOP * 2 + "C3+E3+G3 " * 4 + "G2+B2+D3").told(ChordHeard)[-1]
    )
    assert (last.name, last.numeral, last.next.name) == ("G", "V", "Am")


def test_a_chart_says_what_comes_next_from_the_first_bar():
    rehearsal = Rehearsal(cue="manual", chart="C | Ab7 | %", **FIXED).play("C3+E3+G3:2 C3+E3+G3")
    assert rehearsal.told(ChordHeard)[-1].next.name == "Ab7"


def test_an_answer_to_a_waltz_is_whole_bars_from_a_bar_line():
    waltz = comping(
        "a waltz",
        texture="oom-pah",
        metre=Metre(3),
        tempo_bpm=150,
        bars=8,
        hands="both",
        drift=0,
        upbeat_beats=0,
    )
    (answer,) = Rehearsal().play(waltz.performance).wait(20).answers
    bars = (answer.bar_line_s - START_S - waltz.bar_lines_s[0]) / 1.2
    assert (answer.metre, answer.tempo_bpm) == ("3/4", pytest.approx(150, rel=0.02))
    assert bars == pytest.approx(round(bars), abs=0.06) and answer.is_bar_sure


@pytest.mark.parametrize("controls", [{}, FIXED, {"pulse": "fixed", "tempo_bpm": 118}])
@pytest.mark.parametrize("upbeat", ["r", "G4"])
def test_trading_keeps_the_form_over_comping_and_plays_its_chords(controls, upbeat):
    tunes = play(f"{upbeat} {FOUR_BARS} C5 r:15 r {FOUR_BARS[3:]}", velocity=90)
    music = together(tunes, play(LOOP * 4, start_s=0.5, velocity=65))
    rehearsal = Rehearsal(cue="bars", **controls).play(music).wait(1)
    assert bar_lines_s(rehearsal) == pytest.approx([8.5, 24.5], abs=0.07)
    assert not any(ended.interrupted for ended in rehearsal.told(AnswerEnded))
    left = [
        beat.beats_left for beat in rehearsal.told(BeatHeard) if 16.4 < beat.time_s - START_S < 32.2
    ]
    assert left == [*range(16, 0, -1)] * 2 or (not controls and left[0] == 16 and left[-1] == 1)
    fits = [
        sent[1] % 12 in LOOP_CHORDS[round(bar) % 4].pitch_classes
        for time_s, sent in rehearsal.sent
        if sent[0] == 0x90 and abs((bar := (time_s - 0.5) / 2) - round(bar)) < 0.05
    ]
    assert len(fits) >= 4 and np.mean(fits) >= 0.7


def test_a_solo_lasts_as_long_as_the_comping_and_gives_way_to_a_melody():
    music = together(play(LOOP * 6, velocity=65), play(FOUR_BARS, start_s=24, velocity=90))
    rehearsal = Rehearsal(cue="solo").play(music).wait(20)
    onsets_s = np.array(rehearsal.onsets_s)
    assert all(abs(time_s / 2 - round(time_s / 2)) < 0.03 for time_s in bar_lines_s(rehearsal))
    assert onsets_s.min() < 9 and 46 < onsets_s.max() < 49.6
    assert not any((onsets_s > 24.1) & (onsets_s < 32)) and sum(onsets_s > 32) > 10
    assert not hung_notes(rehearsal.messages) and rehearsal.engine.wake_s == float("inf")


def test_the_click_counts_in_and_the_trade_is_counted_from_after_it():
    rehearsal = Rehearsal(click=True, cue="bars", trade_bars=2, beats_per_bar=3, **FIXED).wait(1.65)
    rehearsal.play("C4 E4 G4 C5 G4 E4").wait(1)
    assert clicks(rehearsal)[:7] == [(0.15 + beat / 2, 77 - (beat % 3 == 0)) for beat in range(7)]
    assert bar_lines_s(rehearsal) == pytest.approx([4.65])
    assert all(
        own.notes[0].time_s > own.time_s
        for own in rehearsal.told(PartPlanned)
        if own.part == "click"
    )
    count = len(clicks(rehearsal.obey(commands.Panic())))
    assert len(clicks(rehearsal.wait(5))) == count and not rehearsal.engine.controls.click


def test_in_free_time_the_click_counts_in_and_then_follows_the_player():
    rehearsal = (
        Rehearsal(click=True, cue="manual", tempo_bpm=120).wait(2.15).play(tune(beat_s=0.53))
    )
    times_s = [time_s for time_s, _ in clicks(rehearsal)]
    assert times_s[:4] == [0.15, 0.65, 1.15, 1.65]
    assert np.diff(times_s[-8:]) == pytest.approx(0.53, abs=0.02)
    assert rehearsal.wait(20).engine.wake_s == float("inf")


@pytest.mark.parametrize("controls", [{}, FIXED | {"click": True}])
def test_the_downbeat_action_moves_the_bar_line(controls):
    rehearsal = (
        Rehearsal(cue="manual", beats_per_bar=4, **controls).wait(0.15).play(LOOP).wait(0.62)
    )
    rehearsal.obey(commands.Downbeat()).wait(2.3)
    assert [beat.place for beat in rehearsal.told(BeatHeard)[-4:]] == [2, 3, 4, 1]


def test_a_link_session_gives_the_tempo_and_the_bar():
    rehearsal = Rehearsal(pulse="link").obey(commands.FollowLink(START_S + 0.3, 100, 3))
    (answer,) = rehearsal.play().wait(8).answers
    bars = (answer.bar_line_s - START_S - 0.3) / 1.8
    assert (answer.metre, answer.tempo_bpm, bars) == ("3/4", 100, pytest.approx(round(bars)))


def test_sent_clock_starts_on_a_heard_bar_line_and_never_lurches():
    piece = comping("clock", texture="pop", metre=Metre(4), tempo_bpm=100, bars=16, drift=0.02)
    rehearsal = Rehearsal(send_clock=True, cue="manual").stream(messages_of(piece.performance))
    start_s = max(time_s for time_s, sent in rehearsal.sent if sent == (0xFA,))
    beats_s = [time_s for time_s, sent in rehearsal.sent if sent == (0xF8,) and time_s > start_s][
        ::24
    ]
    assert start_s < 16 and abs(np.array(piece.bar_lines_s) - start_s).min() < 0.07
    assert abs(np.diff(np.log(np.diff(beats_s)))).max() < 0.05
    errors_s = [abs(piece.beats.times_s - time_s).min() for time_s in beats_s[:-4]]
    assert np.median(errors_s) < 0.03 and max(errors_s) < 0.15  # a semiquaver, where it sways most


PLAY_ALONG = {"chart": "C | F | G | Am", "accompany": "always", "cue": "manual"}


def ticks(beats):
    return [(tick / 48, "F8") for tick in range(24 * beats)]


def backing(rehearsal):
    chords = [own.chord for own in rehearsal.told(PartPlanned) if own.part == "bass" and own.chord]
    return [chord for chord, _ in groupby(chords)]


def linked(rehearsal):
    return rehearsal.set(pulse="link").obey(commands.FollowLink(START_S, 120, 4))


@pytest.mark.parametrize(
    "start",
    [
        lambda own: linked(own).wait(10),
        lambda own: own.set(pulse="clock").stream(ticks(20)),
        lambda own: linked(own).set(pulse="clock").stream([(0, "FA"), *ticks(20)]),
        lambda own: (
            own.set(chart="", click=True, **FIXED)
            .wait(35)
            .play("C4")
            .wait(9)
            .set(**PLAY_ALONG)
            .wait(10)
        ),
        lambda own: (
            own.set(**FIXED).wait(3).obey(commands.Stop()).wait(1).events.clear()
            or own.obey(commands.Cue()).wait(11)
        ),
    ],
)
def test_a_play_along_goes_through_its_chart_from_the_top(start):
    chords = backing(start(Rehearsal(**PLAY_ALONG)))
    assert chords[:4] == ["C:maj", "F:maj", "G:maj", "A:min"]


@pytest.mark.parametrize(
    "stop", [lambda own: own.obey(commands.Panic()), lambda own: own.send("FC")]
)
def test_a_play_along_that_is_stopped_stays_so_while_the_clock_ticks_on(stop):
    rehearsal = Rehearsal(pulse="clock", **PLAY_ALONG).stream([(0, "FA"), *ticks(4)]).play("C4:1/4")
    count = len(stop(rehearsal.stream(ticks(2))).onsets_s)
    assert count and len(rehearsal.stream(ticks(8)).wait(601).stream(ticks(8)).onsets_s) == count


def test_the_tempo_setting_does_not_move_a_chart_in_free_time():
    def expected(**later):
        rehearsal = Rehearsal(cue="manual", chart="C | G | Am | F | Dm | E7 | Bb")
        return (
            rehearsal.play(LOOP + "C3+E3+G3:3")
            .set(**later)
            .play("C3 G2+B2+D3")
            .told(ChordHeard)[-1]
            .next
        )

    assert expected(tempo_bpm=50) == expected()


def test_a_player_who_comes_back_after_a_silence_is_not_counted_in_again():
    rehearsal = Rehearsal(click=True, cue="manual").wait(40).play(LOOP * 2)
    beats = [2 * (time_s - 40) for time_s, _ in clicks(rehearsal) if time_s > 40]
    assert len(beats) > 10 and max(abs(beat - round(beat)) for beat in beats) < 0.1


def test_neither_arpeggios_over_a_split_nor_an_upbeat_cut_a_traded_turn_short():
    chords = ("C3 G3 C4 G3", "G2 D3 B3 D3", "A2 E3 C4 E3", "F2 C3 C4 C3")
    left = " ".join(f"{name}:1/2" for chord in chords * 3 for name in chord.split() * 2)
    tunes = play(f"{FOUR_BARS} r:15 G4 {FOUR_BARS}", velocity=90)
    music = together(tunes, play(left, velocity=60))
    rehearsal = linked(Rehearsal(cue="bars", split=60)).play(music).wait(9)
    assert bar_lines_s(rehearsal) == [8, 24]
    assert [ended.interrupted for ended in rehearsal.told(AnswerEnded)] == [False, False]


def trade_in(timeline, *melody_s):
    context = SimpleNamespace(
        timeline=timeline, now_s=melody_s[-1], notice_s=0.03, controls=Controls()
    )
    trade = Trade(context)
    for time_s in melody_s:
        trade.hear_note(PlayedNote(time_s, 72, 80, is_melody=True))
    return trade, context


def test_a_first_turn_waits_while_a_figure_in_three_may_be_a_bar_of_four():
    trade, context = trade_in(Timeline(0.0, 0.5, Metre(3), bar_confidence=0.3), 0.0, 5.5)
    context.now_s = trade.wake_s
    assert trade.end_s == 6 and trade.puts_off()
    context.now_s = trade.wake_s
    assert context.now_s == 6.47 and not trade.puts_off()


def test_a_first_turn_that_came_too_soon_is_counted_again_and_then_keeps_its_length():
    trade, context = trade_in(two := Timeline(0.0, 0.5, Metre(2)), 0.0, 1.0, 2.0, 3.0, 4.0)
    trade.hand_over(8.0)
    context.now_s = 4.6
    trade.hear_turn_cut_off(two._replace(origin_s=4.0))
    assert (trade.bars, trade.end_s) == (8, 8)
    context.timeline = Timeline(0.0, 1.0, Metre(2))
    assert (trade.bars, trade.end_s) == (4, 8)


def test_a_player_who_has_left_a_turn_unanswered_shows_how_long_a_turn_is():
    trade, _ = trade_in(four := Timeline(0.0, 0.5), 0.0, 1.0, 2.0, 3.0)
    trade.hand_over(16.0)
    trade.hear_note(PlayedNote(8.0, 72, 80, is_melody=True))
    trade.hear_turn_cut_off(four._replace(origin_s=8.0))
    assert (trade.bars, trade.end_s) == (2, 12)


def test_a_traded_turn_follows_chords_that_slow_down_under_it():
    tunes = play(FOUR_BARS, velocity=90, legato=1)
    music = together(tunes, play(LOOP, velocity=65), play(LOOP, 0.53, 8, velocity=65))
    first, *_, last = Rehearsal(cue="bars").play(music).told(Answered)
    assert last.tempo_bpm / first.tempo_bpm == pytest.approx(0.5 / 0.53, rel=0.02)
