"""Several ports, many channels, and notes that nobody meant."""

import pytest

from sideman.realtime.engine.events import AnswerEnded, KeyHeard, NotePlayed, Notice
from sideman.tools.harness.processes import hung_notes
from tests.rehearsal import Rehearsal
from tests.rigs import RIGS, TUNE, at_start, changed, notes


def music(rehearsal):
    rehearsal.wait(30)
    played = [(note.pitch, note.velocity) for note in rehearsal.told(NotePlayed)]
    answers = [[note.pitch for note in answer.notes] for answer in rehearsal.answers]
    return played, rehearsal.told(KeyHeard)[-1].key, answers, rehearsal.warnings


def from_ports(rehearsal, **streams):
    start_s = rehearsal.now_s
    timed = [(s, sent, source) for source, stream in streams.items() for s, sent in stream]
    for time_s, message, source in sorted(timed, key=lambda own: own[0]):
        rehearsal.wait(start_s + time_s - rehearsal.now_s).send(message, source=source)
    return rehearsal


def ticks(tempo_bpm, seconds, start_s=0.0):
    tick_s = 2.5 / tempo_bpm
    return [(start_s + tick * tick_s, "F8") for tick in range(int(seconds / tick_s))]


def held(rehearsal):
    velocities = {note.pitch: note.velocity for note in rehearsal.told(NotePlayed)}
    return {pitch for pitch, velocity in velocities.items() if velocity}


@pytest.fixture(scope="module")
def plain():
    _, key, answers, _ = heard = music(Rehearsal().stream(TUNE))
    assert key == "D major" and answers
    return heard


@pytest.mark.parametrize("rig", RIGS)
def test_every_rig_is_heard_as_its_tune(plain, rig):
    assert music(Rehearsal().stream(RIGS[rig])) == plain


@pytest.mark.parametrize("rig", ["ghost notes", "held keyswitch", "coarse tuning", "XG kit"])
def test_the_synth_still_gets_all_that_was_sent(rig):
    rehearsal = Rehearsal(thru=True, cue="manual").stream(RIGS[rig])
    sent = [message for _, message in sorted(RIGS[rig], key=lambda own: own[0])]
    assert [message[1:] for message in rehearsal.messages] == [message[1:] for message in sent]


def test_one_keyboard_on_two_ports_is_heard_once(plain):
    assert music(from_ports(Rehearsal(), usb=TUNE, din=changed(later_s=0.002))) == plain


def test_a_kit_or_a_tuning_on_one_port_leaves_the_others_alone(plain):
    setup = at_start("B06500", "B06402", "B00643", "B00078", "C000")
    assert music(from_ports(Rehearsal(), arranger=setup, piano=TUNE)) == plain


def test_a_note_that_is_retuned_while_down_still_ends():
    assert not held(Rehearsal().send("903C40", "B06500", "B06402", "B00643", "803C00"))


def test_two_parts_keep_their_unison():
    duet = notes([0, 0.5], 60) + notes([0], 55, channel=1) + notes([0.5], 60, channel=1)
    played = Rehearsal().stream(duet).told(NotePlayed)
    assert [note.pitch for note in played if note.velocity] == [60, 55, 60, 60]


def test_an_mpe_zones_damper_holds_its_members():
    rehearsal = Rehearsal({"mpe": True}).send("B0407F")
    assert {(0xB3, 64, 127), (0xBF, 64, 127)} < {entry for _, entry in rehearsal.entries}


@pytest.mark.parametrize(
    ("velocity", "length_s", "ends_it"), [(4, 0.02, False), (4, 0.08, True), (60, 0.02, True)]
)
def test_only_a_note_that_was_meant_ends_an_answer(velocity, length_s, ends_it):
    rehearsal = Rehearsal(length_beats=16).play().wait_for_answer(0.3)
    rehearsal.stream(notes([0], 72, velocity, length_s)).wait(30)
    assert rehearsal.told(AnswerEnded)[0].interrupted == ends_it


def test_pianissimo_is_heard_and_answered(plain):
    softly = [(s, (*sent[:2], min(sent[2], 5))) for s, sent in TUNE]
    played, key, answers, _ = music(Rehearsal().stream(softly))
    assert [pitch for pitch, _ in played] == [pitch for pitch, _ in plain[0]]
    assert key == "D major" and answers


def test_a_lone_key_is_given_up_sooner_than_a_chord_and_the_synth_keeps_both():
    assert held(lone := Rehearsal(thru=True, cue="manual").send("903C40").wait(5.9)) == {60}
    assert not held(lone.wait(0.2)) and hung_notes(lone.messages)
    assert not hung_notes(lone.send("803C00").messages)
    assert held(chord := Rehearsal().send("903040", "903740").wait(29)) == {48, 55}
    assert not held(chord.wait(2))


@pytest.mark.parametrize(("cue", "count"), [("pause", 1), ("manual", 0)])
def test_a_backing_that_stops_an_answer_is_named_with_the_way_to_ignore_it(cue, count):
    eighths_s = [0.25 * eighth for eighth in range(120)]
    rig = TUNE + notes(eighths_s, 69, channel=11) + notes(eighths_s, 74, channel=12)
    rehearsal = Rehearsal(cue=cue, split=48).stream(rig)  # so that it is taken for a melody
    assert not rehearsal.answers and len(rehearsal.warnings) == count
    assert all("[12, 13]" in own and "channels = [1]" in own for own in rehearsal.warnings)
    assert Rehearsal({"channels": [1]}).stream(rig).answers


@pytest.mark.parametrize("other_bpm", [120, 90])
def test_one_of_two_clocks_is_followed_and_named(other_bpm):
    rehearsal = Rehearsal(pulse="clock")
    from_ports(rehearsal, drums=ticks(120, 2), daw=ticks(other_bpm, 4, start_s=0.01))
    first, second = rehearsal.told(Notice)
    assert first.message.endswith("from drums.") and second.message.endswith("from daw.")
    followed_s = [time_s for time_s, _ in rehearsal.entries if time_s < second.time_s]
    assert len(followed_s) == len(ticks(120, 2))


def test_a_start_from_a_port_that_does_not_tick_does_not_take_the_clock():
    rehearsal = from_ports(Rehearsal(), buttons=[(0, "FC")], drums=ticks(120, 1, start_s=0.01))
    assert len(rehearsal.entries) == 1 + len(ticks(120, 1))


def test_each_port_senses_for_itself():
    keys, board = [(0, "FE"), (0, "903C40")], [(0, "FE")]
    rehearsal = Rehearsal().send("903040", "903740", source="organ")
    from_ports(rehearsal, keys=keys, board=board, drums=ticks(120, 2))
    assert held(rehearsal) == {48, 55}
    assert rehearsal.warnings == ["keys fell silent with keys down; check its cable."]


def test_no_cable_is_blamed_for_sidemans_own_stall():
    rehearsal = Rehearsal(thru=True, cue="manual").send("FE", "903C40").wait(10)
    rehearsal.stream([(0.3 * n, "FE") for n in range(9)])
    assert hung_notes(rehearsal.messages) and not rehearsal.warnings
    assert rehearsal.wait(1.1).warnings
