import json
import os

from sideman.realtime.engine.commands import Cue, Stop
from sideman.realtime.outputs.json_lines import JsonLines
from tests.publishing import heard, publishing


def test_events_go_out_and_commands_come_in_a_line_each():
    (events_read, events_write), (commands_read, commands_write) = os.pipe(), os.pipe()
    output = JsonLines(events_write, commands_read)
    with publishing({"JSON": output}) as station, os.fdopen(events_read) as events:
        station.publish(heard("Bb major"))
        printed = [json.loads(events.readline()) for _ in range(4)]
        assert [event["type"] for event in printed] == ["ready", "status", "key", "key"]
        assert printed[-1]["key"] == "Bb major"

        with os.fdopen(commands_write, "wb") as commands:
            commands.write(
                b'\xef\xbb\xbf{"type": "cue"}\r\n\n' + b"x" * 100_000 + b'\n{"type": "stop"}'
            )
        assert [station.command(), station.command()] == [Cue(), Stop()]
        assert station.warning("4096 bytes at most")
    assert len(station.warnings) == 1
