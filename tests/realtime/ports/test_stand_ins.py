"""CoreMIDI and Windows, as RtMidi's source has them behave."""

import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from sideman.realtime.engine.events import Ports
from sideman.realtime.ports import binding, wire
from sideman.realtime.ports.driver import port, priority
from sideman.realtime.ports.driver.choice import UnaidedChoice
from sideman.realtime.ports.driver.connections import Connections, Patch

WARNING, DRIVER_ERROR = 0, 8
ON = (0x90, 60, 80)


class Device:
    def __init__(self, name, is_busy=False):
        self.name, self.is_busy = name, is_busy
        self.readers, self.heard, self.attempts = [], [], 0

    def play(self, message=ON, times=1):
        for reader in self.readers * times:
            reader.callback(*(message, 0.0) if sys.version_info >= (3, 13) else ((message, 0), 0))


class RtMidi:
    def __init__(self, rig, is_input):
        self.rig, self.is_input, self.device, self.is_half_closed = rig, is_input, None, False
        self.ignore_types = self.open_virtual_port = lambda *_, **__: None
        self.get_message = self.cancel_callback = self.get_port_count = lambda: None

    def set_error_callback(self, callback):
        self.fail = lambda kind: callback(kind, "error", None)

    def set_callback(self, callback):
        self.callback = callback

    def get_ports(self, encoding="utf-8" if sys.version_info >= (3, 13) else "macroman"):
        names = [device.name.encode().decode(encoding) for device in self.rig.devices]
        if self.rig.vanishing:  # the first goes in mid-listing, and hides the second
            self.rig.vanishing = False
            del self.rig.devices[0]
            self.fail(WARNING)
            return [names[0], *names[2:], None]
        return [f"{name} {n}" for n, name in enumerate(names)] if self.rig.api == "winmm" else names

    def open_port(self, index, _):
        device = self.rig.devices[index]
        device.attempts += self.is_input
        if device.is_busy:
            self.fail(DRIVER_ERROR)
        else:
            self.device = device
            device.readers += [self] * self.is_input

    def send_message(self, message):
        if self.device in self.rig.devices:
            self.device.heard.append(message)
        elif self.device:
            self.fail(DRIVER_ERROR)

    def close_port(self):
        if self.device and self.is_input:
            self.device.readers.remove(self)
            if self.rig.api == "winmm" and self.device not in self.rig.devices:
                self.is_half_closed = True
                self.fail(DRIVER_ERROR)

    def delete(self):
        assert not self.is_half_closed, "its buffers are freed twice"


class Rig:
    def __init__(self, monkeypatch, api, *devices):
        self.api, self.devices, self.vanishing, self.heard = api, list(devices), False, []
        library = SimpleNamespace(
            MidiIn=lambda *_: RtMidi(self, is_input=True),
            MidiOut=lambda *_: RtMidi(self, is_input=False),
            get_compiled_api_by_name=str,
        )
        monkeypatch.setattr(binding, "library", library)
        monkeypatch.setattr(port, "_endpoint", self._endpoint)
        system = port.MidiSystem(api)
        self._choice = UnaidedChoice(system.has_exclusive_ports)
        self.outlet = system.new_port("Sideman Out", True)
        patches = Patch(system.new_port("Sideman In", True, self._hear)), Patch(self.outlet)
        self._connections = Connections(system, self._choice, *patches, None, set())

    def scan(self, times=1, **wanted):
        return [self._connections.scan(wire.Wanted(**wanted)) for _ in range(times)][-1]

    def _hear(self, source, message):
        self.heard.append(source)
        self._choice.hear(source, message)

    def _endpoint(self, index, is_source):
        return id(self.devices[index]) if self.api == "coremidi" else 0


@pytest.fixture(params=["coremidi", "winmm"])
def rig_of(request, monkeypatch):
    return lambda *devices: Rig(monkeypatch, request.param, *devices)


def test_a_port_that_vanishes_in_mid_scan_costs_the_others_nothing(rig_of):
    rig = rig_of(Device("Midi Through"), Device("Piano"))
    rig.scan()
    rig.vanishing = True
    ports = Ports(rig.api, ("Piano",), "Piano", (), ("Piano",), ("Piano",))
    assert rig.scan() == wire.Scanned(ports)


def test_an_unplugged_input_is_awaited_until_it_returns(rig_of):
    rig = rig_of(piano := Device("Piano"))
    rig.scan()
    rig.devices.clear()
    assert rig.scan().ports.awaited_inputs == ("Piano",)
    assert rig.scan(inputs=("Organ",)).ports.awaited_inputs == ("Organ",)
    rig.devices.append(piano)
    assert rig.scan().ports.awaited_inputs == ()


def test_a_name_keeps_its_accents(rig_of):
    assert rig_of(Device("Réseau 1")).scan(inputs=("réseau",)).ports.inputs == ("Réseau 1",)


def test_twins_are_two_ports_and_either_outlasts_the_other(rig_of):
    first, second = Device("Keys"), Device("Keys")
    rig = rig_of(first, second)
    rig.scan()
    first.play()
    second.play()
    rig.devices.remove(first)
    assert rig.scan(2).ports.inputs == ("Keys",)
    second.play()
    assert rig.heard == ["Keys", "Keys #2", "Keys"]


def test_the_output_is_the_instrument_that_is_played(rig_of):
    pedals, piano, organ = devices = Device("Pedals"), Device("Piano"), Device("Organ")
    rig = rig_of(*devices)
    rig.scan()
    for device, notes, output in [
        (piano, 1, "Piano"),
        (pedals, 1, "Piano"),
        (organ, 2, "Piano"),
        (organ, 16, "Organ"),
    ]:
        device.play(times=notes)
        assert rig.scan().ports.output == output


def test_a_synth_stays_the_output_whatever_is_played(rig_of):
    rig = rig_of(piano := Device("Piano"), Device("SimpleSynth"))
    rig.scan()
    piano.play(times=20)
    assert rig.scan().ports.output == "SimpleSynth"


@pytest.mark.parametrize(("bus", "asked"), [("IAC Driver Bus", "IAC"), ("loopMIDI Port", "loop")])
def test_the_bus_that_is_played_into_is_not_listened_to(rig_of, bus, asked):
    rig = rig_of(Device(bus), Device("Piano"))
    assert set(rig.scan().ports.inputs) == {bus, "Piano"}
    assert rig.scan(output=asked).ports.inputs == ("Piano",)


def test_a_device_that_was_replugged_while_the_machine_slept_is_heard_again(rig_of, monkeypatch):
    rig = rig_of(Device("Piano"))
    rig.scan()
    rig.devices = [piano := Device("Piano")]
    monkeypatch.setattr(time, "time", lambda woken_s=time.time() + 60: woken_s)  # noqa: B008
    assert "Lost the input 'Piano'; waiting for its return." in rig.scan().problems
    rig.scan()
    piano.play()
    rig.outlet.send(ON)
    assert (rig.heard, piano.heard) == (["Piano"], [ON])


def test_an_output_that_was_replugged_between_two_scans_is_opened_again(rig_of):
    rig = rig_of(Device("Piano"))
    rig.scan()
    rig.devices = [piano := Device("Piano")]
    rig.outlet.send(ON)
    rig.scan(2)
    rig.outlet.send(ON)
    assert piano.heard == [ON]


def test_windows_leaves_idle_and_busy_inputs_to_the_daw_and_names_it(monkeypatch):
    tasks = '\n"REAPER.exe","412","Console","1","90,112 K"\n"cmd.exe","7","Console","1","4,096 K"'
    monkeypatch.setattr(subprocess, "getoutput", lambda *_, **__: tasks)
    piano, pedals, idle = Device("Piano"), Device("Pedals"), Device("Pads")
    rig = Rig(monkeypatch, "winmm", piano, pedals, idle, busy := Device("Drums", is_busy=True))
    assert rig.scan(5).problems == ("Cannot open 'Drums'; REAPER may be using it.",)
    assert busy.attempts == 1
    pedals.play((0xB0, 80, 127))
    idle.play((0xFE,))
    piano.play(times=64)
    scanned = rig.scan()
    assert (scanned.ports.inputs, scanned.let_go) == (("Pedals", "Piano"), ("Pads", "Drums"))
    assert not idle.readers
    rig.scan(inputs=("Drums",))
    busy.is_busy = False
    assert rig.scan(inputs=("Drums",)).ports.inputs == ("Drums",)


def test_macos_gets_a_raised_priority(monkeypatch):
    asked = []
    libc = SimpleNamespace(pthread_set_qos_class_self_np=lambda *given: asked.append(given))
    monkeypatch.setattr(priority, "sys", SimpleNamespace(platform="darwin", setswitchinterval=id))
    monkeypatch.setattr(priority, "ctypes", SimpleNamespace(CDLL=lambda _: libc))
    priority.hurry(priority.PORTS_PRIORITY, with_new_threads=True)
    assert asked == [(0x21, 0)]
