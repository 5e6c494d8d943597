import contextlib
import json
from typing import get_args

import msgspec
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import build_msg

from sideman.models.errors import SidemanError
from sideman.realtime.engine.commands import (
    Command,
    Connect,
    Cue,
    LockKey,
    PlayNote,
    Record,
    SetControls,
    Sustain,
    UnlockKey,
)
from sideman.realtime.engine.controls import Controls
from sideman.realtime.outputs.command_reader import MAX_MESSAGE_BYTES, read_json, read_text
from sideman.realtime.outputs.osc.packets import read_message, split_packet, write_message

KINDS = get_args(Command)
BUNDLE = b"#bundle\0" + bytes(8)


def osc(address, *arguments):
    return build_msg(address, list(arguments)).dgram


def bundle(*elements):
    return BUNDLE + b"".join(len(element).to_bytes(4) + element for element in elements)


@pytest.mark.parametrize(
    ("name", "payload", "command"),
    [
        ("cue", b"", Cue()),
        ("cue", b"PRESS", Cue()),
        *(("cue", press, Cue()) for press in (b"1", b"ON", b"True", b"1.0", b"127")),
        *(("new_song", rest, None) for rest in (b"0", b"OFF", b"False", b"0.0", b"-0", b"no\n")),
        ("record", b"OFF", Record(on=False)),
        ("record", b'{"on": "ON"}', Record(on=True)),
        ("lock_key", b"ON", LockKey()),
        ("lock_key", b"0", UnlockKey()),
        ("controls/mute", b"ON", SetControls({"mute": True})),
        ("controls/mute", b"0.0", SetControls({"mute": False})),
        ("controls/cue", b"Manual", SetControls({"cue": "manual"})),
        ("controls/style", b"OFF", SetControls({"style": "OFF"})),
        ("record", b"", Record()),
        ("record", b"false", Record(on=False)),
        ("lock_key", " f♯ minor\n".encode(), LockKey("f♯ minor")),
        ("note", b'{"pitch": 60, "velocity": 0}', PlayNote(60, 0)),
        ("connect", b'{"inputs": ["A/B #1"]}', Connect(inputs=("A/B #1",))),
        ("controls/adventurousness", b"0.7", SetControls({"adventurousness": "0.7"})),
        ("controls/style", b"{jazz}", SetControls({"style": "{jazz}"})),
    ],
)
def test_mqtt_payloads(name, payload, command):
    assert read_text(name, payload) == command


@pytest.mark.parametrize(
    ("packet", "command"),
    [
        (osc("/sideman/cue"), Cue()),
        (osc("/sideman/cue", 1.0), Cue()),
        (osc("/sideman/cue", 0.0), None),
        (osc("/sideman/cue", "OFF"), None),
        (osc("/sideman/cue", True).replace(b",T", b",I"), Cue()),
        (osc("/sideman/lock_key", "Gm").replace(b",s", b",S"), LockKey("Gm")),
        (osc("/sideman/controls/mute", 127), SetControls({"mute": True})),
        (osc("/sideman/note", 60.0, 90), PlayNote(60, 90)),
        (osc("/sideman/sustain", 1.0), Sustain(True)),
        (osc("/sideman/sustain", False), Sustain(False)),
        (osc("/sideman/controls/adventurousness", 0.7), SetControls({"adventurousness": 0.7})),
    ],
)
def test_osc_messages(packet, command):
    assert read_message(packet) == command


def test_a_word_that_is_neither_on_nor_off_presses_no_button():
    with pytest.raises(SidemanError, match="panic takes nothing, or 1"):
        read_text("panic", b"unavailable")


def test_a_null_in_a_string_does_not_shift_what_follows_it():
    assert OscMessage(write_message("/a", ["x\0yz", 7])).params == ["xyz", 7]


def test_an_unknown_osc_type_is_refused_and_not_logged(caplog):
    with pytest.raises(SidemanError, match="must be numbers"):
        read_message(osc("/sideman/note", 1, 60).replace(b",ii", b",ci"))
    assert caplog.text == ""


def test_nested_bundles_give_their_messages_in_order():
    first, second = osc("/sideman/note", 60), osc("/sideman/cue")
    assert list(split_packet(bundle(bundle(first), second))) == [first, second]


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (b"cue", "JSON object"),
        (b"[" * 4000, "JSON object"),
        (b"{}", "needs a type"),
        (b'{"type": "que"}', "did you mean cue"),
        (b'{"type": "note", "pitch": 128}', "^pitch must be a whole number from 0 to 127.$"),
        (b'{"type": "cue", "loud": 1}', "no cue field 'loud'"),
        (b'{"type": "note"}', "^pitch must be set.$"),
        (b'{"type": "set", "controls": {"channel": 17}}', "^channel must be a whole .* 1 to 16.$"),
        (b'{"type": "set", "controls": {"mute": "loud"}}', "^mute must be true or false.$"),
        (b'{"type": "set", "controls": {"cue": "now"}}', "^cue cannot be 'now'; choose from"),
        (b'{"type": "connect", "inputs": "Piano"}', "^inputs must be a .list., with at most 16"),
        (b'{"type": "set_key", "key": "H"}', "not a key"),
        (b'{"type": "set", "controls": {"stile": "pop"}}', "did you mean style"),
        (b'{"type": "set", "controls": {"adventurousness": "nan"}}', "adventurousness"),
        (b'{"type": "cue"}'.ljust(MAX_MESSAGE_BYTES + 1), "4096 bytes at most"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_message_is_refused_with_its_cause(message, reason):
    with pytest.raises(SidemanError, match=reason):
        read_json(message)


@pytest.mark.parametrize("path", ["/etc/passwd", "../up", "..", "C:\\x", "~/x", "a.safetensors"])
def test_no_command_can_name_a_file(path):
    for name in ("preset", "save_preset", "controls/style"):
        with pytest.raises(SidemanError, match="not by a file's path"):
            read_text(name, path.encode())


NAMES = [kind.__struct_config__.tag for kind in KINDS]
CONTROLS = Controls.__struct_fields__
FIELDS = sorted({field for kind in KINDS for field in kind.__struct_fields__} | {*CONTROLS})
ADDRESSES = st.sampled_from(NAMES + [f"controls/{name}" for name in CONTROLS]) | st.text()
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(FIELDS), inner),
    max_leaves=4,
)
OBJECTS = st.builds(
    lambda name, fields: json.dumps(fields | {"type": name}).encode(),
    st.sampled_from(NAMES) | VALUES,
    st.dictionaries(st.sampled_from(FIELDS), VALUES, max_size=2),
)
PACKETS = st.builds(
    lambda name, tags, data: osc(f"/sideman/{name}")[:-4] + osc(f",{tags}")[:-4] + data,
    ADDRESSES,
    st.text("ihfdsbrmtTFN[]", max_size=4),
    st.binary(max_size=24),
)
fuzz = settings(max_examples=100, derandomize=True, deadline=None, database=None)


def check_reads_or_refuses(read):
    """Whatever is accepted must be a valid command, however it is sent on."""
    try:
        command = read()
    except SidemanError as refusal:
        assert len(str(refusal).encode()) < 1000
        assert "Expected `" not in str(refusal) and "`$" not in str(refusal)
    else:
        if command is not None:
            assert msgspec.json.decode(msgspec.json.encode(command), type=Command) == command


@fuzz
@given(ADDRESSES, OBJECTS | st.binary() | st.text().map(str.encode))
def test_any_text_is_read_or_refused(name, payload):
    check_reads_or_refuses(lambda: read_json(payload))
    check_reads_or_refuses(lambda: read_text(name, payload))


@fuzz
@given(PACKETS | st.lists(PACKETS, max_size=3).map(lambda packets: bundle(*packets)) | st.binary())
@example(BUNDLE + (-4).to_bytes(4, signed=True))
@example(b"/sideman/\xff\0\0")
def test_any_osc_packet_is_read_or_refused(packet):
    with contextlib.suppress(SidemanError):
        for message in split_packet(packet):
            check_reads_or_refuses(lambda: read_message(message))  # noqa: B023
