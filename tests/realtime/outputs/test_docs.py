"""The manual's pages on other apps agree with the code."""

import re
import tomllib
from pathlib import Path
from typing import get_args

import msgspec
import pytest

from sideman.realtime.config.settings import Settings
from sideman.realtime.config.toml_file import convert_table
from sideman.realtime.engine.commands import Command
from sideman.realtime.engine.events import Event
from sideman.realtime.outputs.command_reader import read_json
from sideman.realtime.outputs.osc.messages import OWN_ADDRESSES

DOCS = Path(__file__).parents[3] / "docs"
EVENTS, COMMANDS = (DOCS / "events.md").read_text(encoding="utf-8").split("## Commands")
GUIDE = (DOCS / "other-apps.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("union", "text"), [(Event, EVENTS), (Command, COMMANDS)], ids=["events", "commands"]
)
def test_every_kind_and_field_is_listed(union, text):
    rows = re.findall(r"^\| `(\w+)` \| `([A-Z]\w+)` \|(.*)", text, re.MULTILINE)
    listed = {(tag, name): rest for tag, name, rest in rows}
    kinds = {(kind.__struct_config__.tag, kind.__name__): kind for kind in get_args(union)}
    assert listed.keys() == kinds.keys()
    for names, kind in kinds.items():
        place = text if "See below" in listed[names] else listed[names]
        assert {*kind.__struct_encode_fields__} - {"time"} <= {*re.findall(r"`(\w+)`", place)}


def test_the_examples_are_valid():
    events, commands = (re.findall(r"^\{.*", text, re.MULTILINE) for text in (EVENTS, COMMANDS))
    assert len([msgspec.json.decode(line, type=Event) for line in events]) == 3
    assert len([read_json(line.encode()) for line in commands]) == 3
    for block in re.findall(r"```toml\n(.*?)```", GUIDE, re.DOTALL):
        assert convert_table(tomllib.loads(block), Settings, "The guide") != Settings()


def test_every_osc_address_is_listed():
    assert {*re.findall(r"^\| `(/sideman/\S+)`", GUIDE, re.MULTILINE)} == {*OWN_ADDRESSES}
