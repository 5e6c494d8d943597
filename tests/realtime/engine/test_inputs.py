"""What real keyboards, pedals and DAWs send."""

import pytest

from sideman.models.listening.listener import Listener, track_key
from sideman.realtime.engine import commands
from sideman.realtime.engine.events import KeyHeard, NotePlayed, Sustained
from sideman.tools.harness.processes import hung_notes
from tests.music import damper, play, together, tune
from tests.rehearsal import PHRASE, START_S, Rehearsal, messages_of, models, start_s

TUNE = messages_of(tune())


def music(rehearsal):
    return rehearsal.wait(30).told(KeyHeard), rehearsal.answers


def sounding_pitches(rehearsal):
    listener = Listener(models().key, models().time)
    for time_s, message in rehearsal.entries:
        listener.hear(time_s, *message)
    listener.advance(rehearsal.now_s)
    return listener.sounding_pitches()


@pytest.fixture(scope="module")
def plain():
    keys, answers = music(Rehearsal().stream(TUNE))
    assert keys and answers
    return keys, answers


def test_the_whole_engine_tells_the_keys_that_a_batch_reading_gives():
    piece = together(tune("E minor"), tune("Bb major", start_s=16), damper(3, 7), damper(20, 22))
    live = Rehearsal().play(piece).wait(9).told(KeyHeard)
    batch = track_key(piece, models().key, models().time).readings
    assert [told.key for told in live] == [reading.key and str(reading.key) for reading in batch]
    assert [(told.time_s - START_S, told.confidence) for told in live] == [
        pytest.approx((reading.time_s, reading.confidence), abs=0.005) for reading in batch
    ]


@pytest.mark.parametrize("release", [(0x90, 0), (0x80, 64)])
def test_every_form_of_release_is_the_same(plain, release):
    status, velocity = release
    written = [(s, sent if sent[2] else (status, sent[1], velocity)) for s, sent in TUNE]
    assert music(Rehearsal().stream(written)) == plain


def test_a_held_damper_does_not_stop_a_pause_from_being_a_cue():
    rehearsal = Rehearsal().send("B0 40 7F").play("C4+E4+G4", beat_s=0.08, legato=1).wait(2)
    assert len(rehearsal.answers) == 1
    assert sounding_pitches(rehearsal) == [60, 64, 67]


def test_a_held_key_outlasts_the_damper():
    rehearsal = Rehearsal().send("B0 40 7F").play("G3 C4").send("90 40 50").wait(0.2)
    rehearsal.send("B0 40 00").wait(3)
    assert sounding_pitches(rehearsal) == [64]
    assert not rehearsal.answers
    assert rehearsal.send("80 40 00").wait(2).answers


def test_a_reversed_damper_leaves_key_and_answers_working():
    rehearsal = Rehearsal().send("B0 40 7F").wait(60).stream(TUNE).wait(3)
    assert rehearsal.key == rehearsal.answers[0].key == "C major"


@pytest.mark.parametrize(("setting", "pedal"), [("invert_damper", 64), ("invert_sostenuto", 66)])
def test_each_pedal_can_be_inverted(setting, pedal):
    rehearsal = Rehearsal({setting: True}, thru=True).send((0xB0, pedal, 127), (0xB0, pedal, 0))
    assert rehearsal.messages == [(0xB0, pedal, 0), (0xB0, pedal, 127)]


def test_the_pages_pedal_is_never_inverted():
    rehearsal = Rehearsal({"invert_damper": True}).obey(commands.Sustain(down=True))
    assert [event.down for event in rehearsal.told(Sustained)] == [True]


def test_clock_and_active_sensing_change_nothing_and_tell_nothing():
    ticks = [(0.021 * n, "F8") for n in range(1700)] + [(0.3 * n, "FE") for n in range(120)]
    ticking, quiet = Rehearsal(thru=True).stream(TUNE + ticks), Rehearsal(thru=True).stream(TUNE)
    assert ticking.wait(30).events == quiet.wait(60).events
    assert ticking.messages == quiet.messages


def test_active_sensing_that_stops_means_a_pulled_cable():
    rehearsal = Rehearsal(thru=True).send("FE", "90 3C 40", "B0 40 7F").wait(0.9)
    assert hung_notes(rehearsal.messages)
    assert rehearsal.wait(0.2).messages[-2:] == [(0x80, 60, 0), (0xB0, 64, 0)]
    assert len(rehearsal.wait(9).warnings) == 1


def test_unplugging_one_input_leaves_the_others_keys_down():
    rehearsal = Rehearsal(thru=True).send("90 3C 40", "90 40 40", "B0 40 7F", source="piano")
    rehearsal.send("90 24 40", "90 40 40", source="pedals").engine.unplug(rehearsal.now_s, "piano")
    assert hung_notes(rehearsal.wait(0).messages) == {(0, 36), (0, 64)}
    assert rehearsal.messages[-1] == (0xB0, 64, 0)


def test_drums_neither_sway_the_key_nor_block_nor_interrupt_the_answer(plain):
    drums = [(0.25 * n + 0.01, "99 2A 64") for n in range(140)]
    assert music(Rehearsal().stream(TUNE + drums)) == plain
    assert not Rehearsal().stream(drums).wait(9).events


def test_an_mpe_keyboards_tenth_channel_is_music(plain):
    tenth = [(time_s, (sent[0] | 9, *sent[1:])) for time_s, sent in TUNE]
    assert music(Rehearsal({"mpe": True}).stream(tenth)) == plain


FLOODS = {
    "cluster": messages_of(play("+".join(f"{name}{n}" for name in "CDEFGAB" for n in range(1, 7)))),
    "glissando": [
        (n / 200 + s, (0x90, 21 + n, v)) for n in range(88) for s, v in ((0, 90), (0.01, 0))
    ],
    "burst": [(0, (0x90 | n % 16, n % 128, 90 * (n % 3 > 0))) for n in range(1000)]
    + [(0.1, (0xB0 | channel, 123, 0)) for channel in range(16)],
}


@pytest.mark.parametrize("flood", FLOODS)
def test_a_flood_of_notes_is_answered_and_leaves_none_hanging(flood):
    rehearsal = Rehearsal(thru=True).stream(FLOODS[flood]).wait(60)
    assert len(rehearsal.answers) == 1
    assert not hung_notes(rehearsal.messages)


def test_a_wall_of_expression_changes_nothing(plain):
    kinds = [(0xD0, 70), (0xE0, 3, 70), (0xA0, 60, 9), (0xB0, 1, 50), (0xC0, 4), (0xF1, 3), (0xF6,)]
    wall = [(0.004 * n, kinds[n % len(kinds)]) for n in range(5000)]
    assert music(Rehearsal().stream(TUNE + wall)) == plain


def test_a_lost_release_delays_one_answer_and_no_more():
    rehearsal = Rehearsal().send("90 42 40").play().wait(30)
    assert start_s(rehearsal.answers[0]) < 8
    assert len(rehearsal.play().wait(1.5).answers) == 2


@pytest.mark.parametrize("ending", ["B0 78 00", "B0 7B 00", "B0 7C 00", "B0 7F 00", "FF"])
def test_mode_messages_and_a_reset_release_the_keys(ending):
    rehearsal = Rehearsal().send("90 3C 40", "90 40 40", "90 43 40").wait(0.3).send(ending)
    assert [note.velocity for note in rehearsal.told(NotePlayed)] == [64] * 3 + [0] * 3
    assert rehearsal.wait(2).answers


def test_reset_all_controllers_lifts_the_damper_and_not_the_keys():
    rehearsal = Rehearsal().send("90 3C 40", "B0 40 7F", "B0 79 00")
    assert [event.down for event in rehearsal.told(Sustained)] == [True, False]
    assert len(rehearsal.told(NotePlayed)) == 1


def test_a_channel_filter_drops_music_but_not_the_pedal_board():
    wiring = {"channels": [2], "bindings": [{"action": "cue", "controller": 67}]}
    rehearsal = Rehearsal(wiring, cue="manual").play(PHRASE, part=0)
    assert not rehearsal.events
    assert rehearsal.play(PHRASE, part=1).send("B5 43 7F").answers


def test_answers_go_to_the_chosen_channel_after_its_program():
    rehearsal = Rehearsal(channel=3, program=12).play().wait(20)
    assert rehearsal.messages[0] == (0xC2, 11)
    assert {status for status, *_ in rehearsal.messages[1:]} == {0x92, 0x82}


def test_turning_thru_off_ends_what_it_had_begun():
    rehearsal = Rehearsal(thru=True).send("90 3C 40", "B0 40 7F", "E0 00 7F").set(thru=False)
    assert rehearsal.messages[3:] == [(0x80, 60, 0), (0xB0, 64, 0), (0xE0, 0, 64)]


def test_panic_drops_the_queue_ends_each_note_and_resets_the_synth():
    rehearsal = Rehearsal(length_beats=16).play().wait_for_answer(0.02)
    ((_, pitch, _),) = rehearsal.messages
    rehearsal.obey(commands.Panic()).wait(30)
    resets = [(0xB0, 64, 0), (0xB0, 123, 0), (0xB0, 120, 0)]
    assert rehearsal.messages[1:] == [(0x80, pitch, 0), *resets]


def test_panic_under_held_keys_brings_no_answer():
    assert not Rehearsal().play().send("90 3C 40").obey(commands.Panic()).wait(30).answers


@pytest.mark.parametrize(
    "change",
    [
        commands.SetControls({"channel": 5}),
        commands.SetControls({"style": "auto"}),
        commands.SetControls({"pulse": "fixed", "tempo_bpm": 200, "offset_ms": 300}),
        commands.LockKey("F# major"),
    ],
)
def test_a_note_ends_where_it_began(change):
    rehearsal = Rehearsal().play().wait_for_answer(0.02).obey(change).wait(30)
    assert not hung_notes(rehearsal.messages)
    assert len(rehearsal.messages) == 2 * len(rehearsal.answers[0].notes)
