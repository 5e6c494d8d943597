import msgspec
import pytest

from sideman.realtime.engine import commands
from sideman.realtime.engine.events import Cued, KeyHeard, Learned, NotePlayed, Panicked
from sideman.realtime.engine.input.wiring import Binding
from sideman.tools.harness.processes import hung_notes
from tests.rehearsal import Rehearsal

PRESSES = {
    "controller": ["B0 14 7F", "B0 14 00"],
    "note": ["90 14 40", "80 14 00"],
    "program": ["C0 13"],
}


def bound(action, **binding):
    return Rehearsal({"bindings": [{"action": action, **binding}]}, cue="manual", thru=True)


def pedalled(values, gap_s, controller=67):
    return [(gap_s * number, (0xB0, controller, value)) for number, value in enumerate(values)]


def held_for_a_second(pressing, releasing):
    later = [(1.2 + time_s, message) for time_s, message in pedalled(releasing, 0.03, 80)]
    return pedalled(pressing, 0.03, 80) + later


@pytest.mark.parametrize(
    ("values", "gap_s", "cues"),
    [
        ([0, 20, 63, 65, 62, 66, 100, 127, 90, 0], 0.03, 1),  # continuous
        ([0, 20, 63, 65, 62, 66, 100, 127, 90, 0], 0.5, 1),
        ([127, 0, 127, 0], 0.005, 1),  # bouncing
        ([127, 0, 127, 0], 0.2, 2),
        ([127, 127, 127], 1.0, 3),  # a button that sends nothing on release
        ([0, 127, 127, 127], 1.0, 1),
    ],
)
def test_each_press_of_a_pedal_is_one_cue(values, gap_s, cues):
    rehearsal = bound("cue", controller=67).play()
    assert len(rehearsal.stream(pedalled(values, gap_s)).told(Cued)) == cues


@pytest.mark.parametrize("pedal", [64, 66, 67])
def test_a_pianos_pedals_are_music_until_they_are_bound(pedal):
    rehearsal = Rehearsal(cue="manual", thru=True).play().send((0xB0, pedal, 127)).wait(1)
    assert rehearsal.messages[-1] == (0xB0, pedal, 127) and not rehearsal.told(Cued)


def test_a_reversed_cue_pedal_cues_when_pressed():
    rehearsal = bound("cue", controller=67, invert=True).play().send("B0 43 7F").wait(60)
    assert not rehearsal.answers
    assert rehearsal.send("B0 43 00").answers


@pytest.mark.parametrize("kind", PRESSES)
@pytest.mark.parametrize(
    ("action", "has_happened"),
    [
        ("cue", lambda r: r.answers),
        ("mute", lambda r: r.engine.controls.mute),
        ("loop", lambda r: r.engine.controls.loop),
        ("panic", lambda r: r.told(Panicked)),
        ("key_lock", lambda r: r.told(KeyHeard)[-1].locked),
        ("new_song", lambda r: r.key is None),
        ("forget", lambda r: commands.Forget() in dict(r.entries).values()),
        ("downbeat", lambda r: commands.Downbeat() in dict(r.entries).values()),
        ("click", lambda r: r.engine.controls.click),
        ("accompany", lambda r: r.engine.controls.accompany == "always"),
        ("record", lambda r: r.requests == [commands.Record()]),
        ("style", lambda r: r.engine.controls.style == "auto"),
        ("length", lambda r: r.engine.controls.length_beats),
        ("adventurousness", lambda r: r.engine.controls.adventurousness > 0.5),
    ],
)
def test_each_action_goes_on_a_controller_a_note_or_a_program(kind, action, has_happened):
    rehearsal = bound(action, **{kind: 20}).play()
    rehearsal.engine.styles = ("default", "auto")
    assert not has_happened(rehearsal)
    assert has_happened(rehearsal.send(PRESSES[kind][0]))


@pytest.mark.parametrize("kind", PRESSES)
def test_a_control_is_never_heard_as_music(kind):
    rehearsal = bound("stop", **{kind: 20}).send(*PRESSES[kind]).wait(5)
    assert not rehearsal.events and not rehearsal.sent
    assert [entry for _, entry in rehearsal.entries] == [commands.Stop()]


def test_a_knob_sweeps_and_a_program_picks_its_own_value():
    knob = bound("adventurousness", controller=1).send("B0 01 20")
    assert knob.engine.controls.adventurousness == 0.25
    assert bound("length", program=3, value=12).send("C0 02").engine.controls.length_beats == 12


def test_a_layered_keyboard_toggles_once():
    assert bound("mute", note=21).send("90 15 40", "91 15 40").engine.controls.mute


@pytest.mark.parametrize(
    ("gesture", "expected"),
    [
        (pedalled([127, 0], 0.2, 80), {"controller": 80}),
        (pedalled([0, 127], 0.2, 80), {"controller": 80, "invert": True}),
        (pedalled([0, 30, 90, 127, 50, 0], 0.05, 80), {"controller": 80}),
        (pedalled([127, 0], 2.0, 80), {"controller": 80}),
        (pedalled([0, 127], 2.0, 80), {"controller": 80, "invert": True}),
        (held_for_a_second([5, 40, 90, 127], [120, 90, 40, 0]), {"controller": 80}),
        (held_for_a_second([64, 127], [64, 0]), {"controller": 80}),
        (held_for_a_second([120, 70, 0], [10, 70, 127]), {"controller": 80, "invert": True}),
        ([(0, "B0 58 11"), (0, "90 15 40"), (0.1, "80 15 00")], {"note": 21}),
        ([(0, "B0 00 00"), (0, "B0 20 01"), (0, "C0 04")], {"program": 5}),
    ],
)
def test_learning_takes_the_gesture_and_ignores_the_noise(gesture, expected):
    rehearsal = Rehearsal(cue="manual").play().obey(commands.Learn("cue"))
    notes = len(rehearsal.told(NotePlayed))
    rehearsal.send("F8", "FE", "D0 20", "E0 00 41", "B0 7B 00").stream(gesture).wait(1)
    assert [event.binding for event in rehearsal.told(Learned)] == [
        Binding("cue", channel=1, **expected)
    ]
    assert not rehearsal.answers
    assert len(rehearsal.stream(gesture).answers) == 1
    assert len(rehearsal.told(NotePlayed)) == notes


def test_learning_ends_by_itself_and_says_so():
    rehearsal = Rehearsal().obey(commands.Learn("cue")).wait(9)
    assert rehearsal.engine.learning == "cue"
    assert rehearsal.wait(2).engine.learning is None
    assert "MIDI learn has ended" in rehearsal.warnings[0]
    assert rehearsal.send("90 3C 40").wait(1).told(NotePlayed) and not rehearsal.told(Learned)


def test_learning_takes_a_pedal_from_its_old_action_and_unlearning_frees_it():
    rehearsal = bound("cue", controller=67).obey(commands.Learn("mute"))
    rehearsal.stream(pedalled([127, 0], 0.1)).wait(1)
    assert [binding.action for binding in rehearsal.engine.wiring.bindings] == ["mute"]
    assert not rehearsal.obey(commands.Unlearn("mute")).engine.wiring.bindings


def test_binding_a_key_or_pedal_that_is_down_does_not_leave_it_hanging():
    rehearsal = Rehearsal(thru=True).send("90 15 40", "B0 40 7F")
    bindings = (Binding("cue", note=21), Binding("cue", controller=64))
    wiring = msgspec.structs.replace(rehearsal.engine.wiring, bindings=bindings)
    rehearsal.engine.rewire(rehearsal.now_s, wiring)
    assert not hung_notes(rehearsal.send("80 15 00", "B0 40 00").messages)
    assert (0xB0, 64, 0) in rehearsal.messages


@pytest.mark.parametrize(
    "binding",
    [
        {"action": "cue"},
        {"action": "cue", "note": 1, "controller": 2},
        {"action": "cue", "note": 1, "value": 2},
        {"action": "length", "note": 1, "value": 1e9},
        {"action": "style", "note": 1, "value": "../other.safetensors"},
    ],
)
def test_a_binding_that_could_not_work_is_refused(binding):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(binding, Binding)
