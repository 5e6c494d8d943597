"""The ports on a real ALSA sequencer. It connects to whatever it finds, so it runs in a guest."""

import asyncio
import subprocess
import threading
import time
from contextlib import ExitStack

import psutil
import pytest

from sideman.realtime.engine.output.schedule import StartAtOnce
from sideman.realtime.ports import wire
from sideman.realtime.ports.binding import Client
from sideman.realtime.ports.driver.choice import UnaidedChoice
from sideman.realtime.ports.driver.connections import Connections, Patch
from sideman.realtime.ports.driver.process import open_system
from sideman.realtime.ports.driver_client import MidiLink
from sideman.realtime.ports.systems import list_ports
from sideman.tools.harness.processes import eventually, hung_notes

ON, OFF = (0x90, 60, 80), (0x80, 60, 0)


class Device:
    """One port: a synth if it `listens`, and otherwise a keyboard."""

    def __init__(self, name, listens=False):
        self.heard = []
        self._client = Client("alsa", name, self.heard.append if listens else None)
        self._client.open_virtual("midi")
        self.send = self._client.send

    def unplug(self):
        if client := self._client:
            self._client = None
            client.close()


class Stage:
    """The driver's ports, scanned only when a test says."""

    def __init__(self, closing):
        self._closing, self.heard, self.gone = closing, [], []
        system = open_system("alsa")
        closing.callback(system.close)
        inlet = system.new_port("Sideman In", True, lambda *heard: self.heard.append(heard))
        self.outlet = system.new_port("Sideman Out", True)
        closing.callback(inlet.close)
        closing.callback(self.outlet.close)
        patches = Patch(inlet, self.gone.append), Patch(self.outlet)
        self._connections = Connections(system, UnaidedChoice(False), *patches, None, set())

    def scan(self, *inputs, output=""):
        return self._connections.scan(wire.Wanted(inputs, output))


@pytest.fixture
def closing():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def stage(closing):
    return Stage(closing)


@pytest.fixture
def plug(closing):
    def plug_in(name, listens=False):
        device = Device(name, listens)
        closing.callback(device.unplug)
        return device

    return plug_in


def aconnect(*arguments):
    subprocess.run(["aconnect", *arguments], check=True)


def test_each_port_is_a_source_and_neither_midi_through_nor_a_surface_is_chosen(stage, plug):
    devices = plug("Réseau"), plug("Keys"), plug("Keys"), plug("KeyLab MCU DAW")
    ports = stage.scan().ports
    assert len(ports.available_inputs) == 5
    assert [name.partition(":")[0] for name in ports.inputs] == ["Keys", "Keys", "Réseau"]
    for device in devices:
        device.send(ON)
    eventually(lambda: sorted(stage.heard) == [(name, ON) for name in ports.inputs])


def test_devices_that_are_replugged_between_two_scans_are_missed_and_then_heard(stage, plug):
    piano, synth = plug("Piano"), plug("Synth", listens=True)
    before = stage.scan()
    piano.unplug()
    piano = plug("Piano")
    synth.unplug()
    synth = plug("Synth", listens=True)
    missed = stage.scan()
    assert missed.ports.available_inputs == before.ports.available_inputs
    assert [problem[:14] for problem in missed.problems] == ["Lost the input", "Lost the outpu"]
    assert stage.scan() == before
    piano.send(ON)
    stage.outlet.send(OFF)
    eventually(lambda: stage.heard and synth.heard)
    assert (stage.heard, synth.heard) == ([(before.ports.inputs[0], ON)], [OFF])


def test_other_ports_that_come_and_go_cost_nothing(stage, plug):
    gaps = [plug("Gap") for _ in range(4)]  # so that the others are listed before the piano
    piano = plug("Piano")
    inputs, stop = stage.scan("Piano").ports.inputs, threading.Event()
    for gap in gaps:
        gap.unplug()

    def churn():
        while not stop.is_set():
            for device in [Device("Other") for _ in gaps]:
                time.sleep(0.001)
                device.unplug()

    held = psutil.Process().num_fds()
    (churning := threading.Thread(target=churn)).start()
    try:
        for _ in range(100):
            scanned = stage.scan("Piano")
            piano.send(ON)
            assert (scanned.ports.inputs, scanned.problems) == (inputs, ())
        for _ in range(10):  # and now connecting to each as it passes
            assert inputs[0] in stage.scan().ports.inputs
    finally:
        stop.set()
        churning.join()
    stage.scan()
    eventually(lambda: len(stage.heard) == 100)
    assert inputs[0] not in stage.gone
    assert psutil.Process().num_fds() == held


def test_patching_by_hand_doubles_nothing(stage, plug):
    piano, pads, synth = plug("Piano"), plug("Pads"), plug("Synth", listens=True)
    stage.scan("Piano")
    subprocess.run(["aconnect", "Sideman Out", "Synth"])  # refused: they are connected
    aconnect("Piano", "Sideman In")
    aconnect("Pads", "Sideman In")
    inputs = stage.scan("Piano").ports.inputs
    for message in (ON, OFF):
        for send in (pads.send, piano.send, stage.outlet.send):
            send(message)
    eventually(lambda: len(stage.heard) >= 4 and OFF in synth.heard)
    time.sleep(0.1)
    assert synth.heard == [ON, OFF]
    assert sorted(stage.heard) == [(name, sent) for name in inputs for sent in (OFF, ON)]


def test_a_busy_port_is_told_of_with_its_holder(stage, plug):
    plug("Piano"), plug("Ardour", listens=True)
    aconnect("--exclusive", "Piano", "Ardour")
    (problem,) = stage.scan("Piano", output="Midi Through").problems
    assert problem.endswith("; Ardour may be using it.")
    aconnect("--disconnect", "--exclusive", "Piano", "Ardour")
    assert stage.scan("Piano", output="Midi Through").ports.inputs


def test_fluidsynth_is_found_again_by_its_full_name(stage):
    options = "-q -a file -o audio.file.name=/dev/null -o synth.default-soundfont= -m alsa_seq"
    outputs = [""]
    for _ in range(2):
        with subprocess.Popen(["fluidsynth", *options.split()], stdin=subprocess.PIPE):
            outputs.append(eventually(lambda: stage.scan(output=outputs[-1]).ports.output, 600))
        assert stage.scan(output=outputs[-1]).ports.output is None
    assert outputs[1] != outputs[2]


def test_a_new_driver_ends_the_notes_of_one_that_was_killed(plug):
    piano, synth, reports = plug("Piano"), plug("Synth", listens=True), []

    async def until(find):
        await asyncio.to_thread(eventually, find, 600)

    async def play():
        link = MidiLink(wire.Setup("", True, "", wire.clock_s(), wire.Wanted()), reports.extend)
        running = asyncio.create_task(link.run())
        await until(lambda: reports)
        piano.send(ON)
        await until(lambda: any(isinstance(report, wire.Heard) for report in reports))
        link.send(StartAtOnce("answer", (0x93, 60, 80)))
        await until(lambda: synth.heard)
        (driver,) = psutil.Process().children()
        driver.kill()
        await until(lambda: (0xB3, 120, 0) in synth.heard)
        running.cancel()
        await asyncio.wait([running])

    asyncio.run(play())
    assert not hung_notes(synth.heard)
    eventually(lambda: len(list_ports("").available_inputs) == 2)
