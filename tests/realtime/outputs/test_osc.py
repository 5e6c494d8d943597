from typing import get_args

import pytest
from pythonosc.udp_client import SimpleUDPClient

from sideman.models.errors import SidemanError
from sideman.realtime.engine.commands import Command, Cue, Stop
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.events import Answered, AnswerNote, ChordHeard, Status, Warned
from sideman.realtime.outputs.osc.messages import OWN_ADDRESSES
from tests.publishing import BASS, BEAT, CHORD, OscReceiver, built, heard, publishing


def test_each_receiver_gets_the_key_as_flat_typed_arguments():
    with OscReceiver() as first, OscReceiver() as second:
        outputs = built(osc={"send": [first.address, second.address.replace("127.0.0.1:", "")]})
        with publishing(outputs.outputs) as station:
            station.publish(heard("F# minor"))
        for receiver in (first, second):
            arguments = receiver.arguments("/sideman/key")
            assert arguments == ["F# minor", 6, "minor", 0.75, "11A"]
            assert [*map(type, arguments)] == [str, int, str, float, str]


def test_the_scale_the_beat_the_chord_and_the_parts_are_flat_too():
    with OscReceiver() as receiver:
        with publishing(built(osc={"send": [receiver.address]}).outputs) as station:
            for event in (heard("D dorian"), BEAT, CHORD, ChordHeard(3.0), BASS):
                station.publish(event)
        assert receiver.arguments("/sideman/scale") == ["dorian", 2, 4, 5, 7, 9, 11, 0]
        assert [receiver.message() for _ in range(6)] == [
            ("/sideman/beat", [2, "6/8", 112.0, 0.75, 0.5, 3]),
            ("/sideman/chord", ["F#m7/A", "F#:min7/b3", "ii7", 6, 9, 0.75, "B7"]),
            ("/sideman/chord/notes", [6, 9, 1, 4]),
            ("/sideman/no_chord", []),
            ("/sideman/part", ["bass", 1, 0]),
            ("/sideman/part/note", ["bass", 40, 70, 0.5, 0.25]),
        ]


def test_no_address_that_is_sent_is_also_a_command():
    commands = {f"/sideman/{kind.__struct_config__.tag}" for kind in get_args(Command)}
    assert not commands & set(OWN_ADDRESSES)


def test_names_are_arguments_and_never_part_of_an_address():
    style = "/live/song/stop_playing *"
    answer = Answered(2.0, 7, (AnswerNote(2.5, 0.25, 60, 80),), "C major", style, 120.0)
    with OscReceiver() as receiver:
        with publishing(built(osc={"send": [receiver.address]}).outputs) as station:
            station.publish(Status(1.0, "answering", Controls(style=style)))
            station.publish(answer)
        assert [receiver.message() for _ in range(4)] == [
            ("/sideman/turn", ["listening"]),
            ("/sideman/turn", ["answering"]),
            ("/sideman/answer", [7, 1, "C major", style]),
            ("/sideman/answer/note", [60, 80, 0.5, 0.25]),
        ]


def test_one_receiver_can_have_its_own_messages_beside_another():
    with OscReceiver() as usual, OscReceiver() as special:
        message = {
            "address": "/k",
            "arguments": ["{sharps}", "in {key}", 1.5],
            "to": special.address,
        }
        outputs = built(osc={"send": [usual.address], "on_key": [message]}).outputs
        with publishing(outputs) as station:
            station.publish(heard("G minor"))
        assert special.message() == ("/k", [-2, "in G minor", 1.5])
        assert usual.arguments("/sideman/key")[0] == "G minor"


def test_input_is_off_until_asked_for():
    with OscReceiver() as receiver:
        assert built(osc={"send": [receiver.address]}).osc_port is None


def test_commands_come_in_and_a_bad_one_is_refused_in_words():
    outputs = built(osc={"listen": "0"})
    with publishing(outputs.outputs) as station:
        client = SimpleUDPClient("127.0.0.1", outputs.osc_port)
        client.send_message("/sideman/lock_key", "x" * 5000)
        client.send_message("/sideman/que", [])
        client.send_message("/sideman/cue", [])
        assert station.command() == Cue()
        assert station.warning("4096 bytes at most")
        assert station.warning("did you mean cue?")


def test_a_receiver_that_echoes_everything_starts_no_loop():
    with OscReceiver() as echo:
        outputs = built(osc={"send": [echo.address], "listen": "0"})
        with publishing(outputs.outputs) as station:
            station.publish(heard("C major"))
            station.publish(Warned(1.0, "Mind out."))
            for _ in range(5):
                echo.sendto(echo.recv(65536), ("127.0.0.1", outputs.osc_port))
            SimpleUDPClient("127.0.0.1", outputs.osc_port).send_message("/sideman/stop", [])
            assert station.commands_until(Stop()) == []
        assert station.warnings == ["Mind out."]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"send": ["studio"]}, "must be HOST:PORT"),
        ({"send": ["studio:99999"]}, "must be HOST:PORT"),
        ({"send": ["studio:0"]}, "must be HOST:PORT"),
        ({"on_key": [{"address": "/k"}]}, "nowhere to go"),
        ({"on_key": [{"address": "/a b"}]}, "not an OSC address"),
        ({"on_key": [{"address": "/k", "arguments": ["{tonc}"]}]}, "did you mean tonic"),
    ],
)
def test_a_bad_setting_is_refused_at_the_start(settings, reason):
    with pytest.raises(SidemanError, match=reason):
        built(osc=settings)
