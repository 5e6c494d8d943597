"""Ports that come and go, seen from inside a process that holds them as the driver does."""

import json
import subprocess
import sys

import pytest

from sideman.tools.harness.processes import eventually

SCRIPT = """
import json, os, sys
import psutil
from sideman.realtime.ports import wire
from sideman.realtime.ports.driver.choice import UnaidedChoice
from sideman.realtime.ports.driver.connections import Connections, Patch
from sideman.realtime.ports.driver.jack import JackPatchbay
from sideman.realtime.ports.driver.port import MidiSystem

system = JackPatchbay() if sys.argv[1] == "patched" else MidiSystem("jack")
heard, lost = [], []
inlet = system.new_port("Sideman In", True, lambda _, message: heard.append(message))
outlet = system.new_port("Sideman Out", True)
patches = (Patch(own, lost.append) for own in (inlet, outlet))
bay, me = Connections(system, UnaidedChoice(False), *patches, None, set()), psutil.Process()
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


# CoreMIDI and Windows open ports by index; RtMidi gives that the same calls on JACK.
@pytest.mark.parametrize("kind", ["patched", "by index"])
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
