"""Ports that come and go, seen from inside a process that holds them as the driver does."""

import json
import subprocess
import sys

import pytest

from sideman.tools.harness.processes import eventually

SCRIPT = """
import json, os, sys
from contextlib import nullcontext
import psutil, rtmidi
from sideman.realtime.ports.driver import jack
from sideman.realtime.ports.driver import connections
from sideman.realtime.ports.driver import port as plug
from sideman.realtime.ports import wire

make_plug = {"Port": plug.Port, "JackPlug": jack.JackPlug}[sys.argv[1]]
heard, lost = [], []
inlet = make_plug(rtmidi.API_UNIX_JACK, "Sideman In", True, lambda sent, _: heard.append(sent[0]))
outlet = make_plug(rtmidi.API_UNIX_JACK, "Sideman Out", True)
patches = (connections.Patch(own, lost.append, nullcontext) for own in (inlet, outlet))
bay, me = connections.Connections("jack", *patches, None, set()), psutil.Process()
bay.scan(wire.Wanted(("Piano",), "Synth"))
for line in sys.stdin:
    for _ in range(int(line)):
        ports = bay.scan(wire.Wanted(("Piano",), "Synth")).ports
    outlet.send((0xB0, 1, 2))
    held = [me.num_fds(), me.num_threads(), len(inlet.available() + outlet.available())]
    state = dict(inputs=ports.inputs, heard=heard, lost=len(lost), held=held)
    print(json.dumps(state | {"rss": me.memory_info().rss}), flush=True)
inlet.close()
outlet.close()
"""


# Port is what ALSA, CoreMIDI and Windows use; rtmidi gives it the same calls on JACK.
@pytest.mark.parametrize("kind", ["JackPlug", "Port"])
def test_scans_and_replugging_leave_no_clients_or_memory_behind(kind, instrument, running):
    piano, synth = instrument("Piano"), instrument("Synth")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    holder = running(subprocess.Popen([sys.executable, "-c", SCRIPT, kind], **pipes))

    def scan(times=1):
        print(times, file=holder.stdin, flush=True)
        return json.loads(holder.stdout.readline())

    before = scan(100)
    piano.stop()
    eventually(lambda: scan()["lost"] == 1)
    piano = instrument("Piano")
    eventually(lambda: scan()["inputs"] == ["Piano Out:midi"])
    eventually(lambda: piano.send((0x90, 60, 1)) or [0x90, 60, 1] in scan()["heard"])
    eventually(lambda: (0xB0, 1, 2) in synth.heard)
    after = scan(10_000)
    assert after["held"] == before["held"]
    assert after["rss"] - before["rss"] < 2**20


def test_waiting_for_an_absent_midi_system_costs_next_to_no_memory():
    script = """
import psutil
from sideman.realtime.ports.systems import first_running
sizes = [first_running("jack") or psutil.Process().memory_info().rss for _ in range(1000)]
print(sizes[-1] - sizes[0])
"""
    assert int(subprocess.run([sys.executable, "-c", script], capture_output=True).stdout) < 2**21
