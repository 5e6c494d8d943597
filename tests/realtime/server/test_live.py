"""`sideman serve` as a process of its own, on real JACK ports."""

import signal
import time

import psutil
import pytest

from sideman.realtime.ports.driver.log import read_log
from sideman.tools.harness.processes import eventually, hung_notes
from tests.cli import json_lines, refusal
from tests.live import (
    CUE,
    RESETS,
    begin_long_answer,
    complaints,
    connected,
    falls_silent,
    quick_cadence,
)
from tests.music import tune
from tests.rehearsal import messages_of


def driver_of(served):
    children = psutil.Process(served.process.pid).children()  # numba may have started one too
    (driver,) = (child for child in children if "driver" in child.cmdline()[-1])
    return driver


def test_a_phrase_on_a_port_gives_the_key_on_the_broker_and_an_answer_on_a_port(
    jack, broker, instrument, serve
):
    piano = instrument("Piano")
    served = serve("--mqtt", broker.url)
    assert served.ready["type"] == "ready"
    assert (served.ready["inputs"], served.ready["output"]) == (["Piano Out:midi"], "Piano In:midi")
    served.command("set", controls={"length_beats": 2})
    piano.play(messages_of(tune("A major", number=2, beat_s=0.125)))
    answer = served.wait_for("answer")
    served.wait_for("answer_end", interrupted=False)
    assert broker.retained("sideman/key")["key"] == answer["key"] == "A major"
    eventually(lambda: len(piano.heard) == 2 * len(answer["notes"]))
    begun = [pitch for status, pitch, _ in piano.heard if status == 0x90]
    assert begun == [note["pitch"] for note in answer["notes"]]
    assert not hung_notes(piano.heard)
    assert (served.stop(), complaints(served)) == (0, [])


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_no_signal_leaves_a_note_sounding(jack, instrument, serve, ending):
    synth, served = instrument("Synth"), serve()
    driver = driver_of(served)
    begin_long_answer(served, synth)
    assert served.stop(ending) == (-ending if ending == signal.SIGKILL else 0)
    assert falls_silent(synth)
    assert not complaints(served)
    eventually(lambda: not driver.is_running() or driver.status() == psutil.STATUS_ZOMBIE)


def test_a_change_of_port_and_a_panic_end_notes_where_they_began(jack, instrument, serve):
    first, second, served = instrument("Synth"), instrument("Organ"), serve("--output", "synth")
    begin_long_answer(served, first)
    served.command("connect", output="organ")
    connected(served, output="Organ In:midi")
    eventually(lambda: not hung_notes(first.heard))
    heard = first.heard
    begin_long_answer(served, second)
    served.command("panic")
    assert falls_silent(second)
    assert first.heard == heard


def test_an_echo_gives_one_answer_and_one_warning(jack, instrument, serve):
    piano, served = instrument("Piano", echo_delay_s=0.002), serve()
    served.command("set", controls={"length_beats": 4, "pulse": "fixed", "tempo_bpm": 300})
    piano.play(quick_cadence())
    answer = served.wait_for("answer")
    served.wait_for("answer_end", interrupted=False)
    served.command("set", controls={"thru": True})  # with which a loop would howl
    served.wait_for("status", lambda status: status["controls"]["thru"])
    piano.send((0x90, 30, 70))
    eventually(lambda: (0x90, 30, 70) in piano.heard)
    piano.send((0x80, 30, 0))
    eventually(lambda: (0x80, 30, 0) in [sent for _, sent in piano.timed("played")][-1:])
    served.wait_for("note", pitch=30, velocity=0)
    served.stop()
    assert len(served.events("note")) == len(quick_cadence()) + 2
    assert served.events("answer") == [answer]
    assert ["coming back" in told["message"] for told in served.events("warning")] == [True]


def test_a_keyboard_and_a_synth_may_come_late_go_and_return(jack, instrument, serve, tmp_path):
    config = tmp_path / "gig.toml"
    config.write_text('[midi]\ninputs = ["Piano"]\n[controls]\ncue = "manual"\nprogram = 5')
    served = serve("--config", config)
    served.wait_for("warning", message="There is no MIDI port 'Piano' yet; waiting for it.")
    synth, piano = instrument("Synth"), instrument("Piano")
    connected(served, inputs=["Piano Out:midi"], output="Synth In:midi")
    piano.play([*quick_cadence("D major"), (1.0, (0xB0, 64, 127)), (1.0, (0x90, 62, 70))])
    served.wait_for("key", key="D major")
    served.wait_for("note", pitch=62, velocity=70)

    piano.stop(signal.SIGKILL)
    served.wait_for("note", pitch=62, velocity=0)
    served.wait_for("sustain", down=False)
    served.wait_for("warning", message="Lost the input 'Piano Out:midi'; waiting for its return.")
    connected(served, inputs=[], missing=["Piano"])
    synth.stop(signal.SIGKILL)
    served.wait_for("warning", message="Lost the output 'Synth In:midi'; waiting for its return.")

    synth, piano = instrument("Synth"), instrument("Piano")
    connected(served, inputs=["Piano Out:midi"], output="Synth In:midi")
    piano.send(*CUE)
    assert served.wait_for("answer")["key"] == "D major"
    eventually(lambda: len(synth.heard) > 4)
    assert synth.heard[:4] == [*RESETS, (0xC0, 4)]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_sideman_outlives_jack_and_carries_on_when_it_returns(jack, instrument, serve, ending):
    piano, served = instrument("Piano"), serve()
    served.command("set", controls={"cue": "manual", "send_clock": True, "tempo_bpm": 400})
    piano.play([*quick_cadence("D major"), (1.0, (0x90, 62, 70))])
    served.wait_for("note", pitch=62, velocity=70)
    jack.stop(ending)
    served.wait_for("warning", lambda told: "(jack) has stopped" in told["message"])
    assert served.events("note")[-1]["velocity"] == 0
    served.command("cue")
    served.wait_for("answer")

    piano.stop(signal.SIGKILL)
    jack.start()
    piano = instrument("Piano")
    connected(served, inputs=["Piano Out:midi"], output="Piano In:midi")
    piano.send(*CUE)
    assert served.wait_for("answer")["key"] == "D major"
    eventually(lambda: any(message[0] == 0x90 for message in piano.heard))
    assert served.stop() == 0


def test_floods_and_a_dead_or_frozen_broker_cost_nothing(jack, broker, instrument, serve):
    piano, served = instrument("Piano"), serve("--mqtt", broker.url)
    served.command("set", controls={"thru": True, "cue": "manual", "on_beat": False, "channel": 2})
    eventually(lambda: broker.retained("sideman/status"))
    broker.freeze()
    burst = [(0x90, 30 + n // 2 % 60, 90 * (1 - n % 2)) for n in range(1000)]
    wall = [
        (0.2 + n / 4000, (0xE0, n % 128, 64) if n % 2 else (0xD0, n % 128)) for n in range(2000)
    ]
    malformed = [(0.8, (0x90, 60)), (0.8, (0x3C, 0x40)), (0.8, (0x90, 200, 200)), (0.8, (0xF4,))]
    piano.play([*((0, message) for message in burst), *wall, *malformed, (0.9, CUE[0])])
    served.wait_for("answer")
    assert len(served.events("note")) == 1000
    broker.stop(signal.SIGKILL)
    served.wait_for("warning", lambda told: "broker" in told["message"])
    served.command("lock_key", key="Ab minor")
    broker.start()
    eventually(lambda: (broker.retained("sideman/key") or {}).get("key") == "G# minor")
    assert served.stop() == 0
    eventually(lambda: piano.heard[-1] == (0xB1, 120, 0))
    assert not hung_notes(piano.heard)


def test_ports_are_listed_and_a_named_one_that_is_missing_is_refused(jack, instrument):
    instrument("Piano")
    listed = {"api": "jack", "inputs": ["Piano Out:midi"], "outputs": ["Piano In:midi"]}
    assert json_lines("ports", "--api", "jack") == [listed]
    assert refusal("--api", "jack", "--no-web", "--input", "Organ") == (
        "There is no MIDI input 'Organ'; choose from 'Piano Out:midi'."
    )


def clock(tempo_bpm, length_s):
    tick_s = 60 / tempo_bpm / 24
    return [(tick * tick_s, (0xF8,)) for tick in range(int(length_s / tick_s))]


def test_a_control_surface_is_not_heard_and_the_answer_goes_to_what_is_played(
    jack, instrument, serve
):
    surface, _, piano = instrument("KeyLab MCU DAW"), instrument("Organ"), instrument("Piano")
    served = serve()
    surface.send((0x90, 0x5E, 0x7F))
    piano.send((0x90, 60, 80))
    connected(served, inputs=["Organ Out:midi", "Piano Out:midi"], output="Piano In:midi")
    assert [note["pitch"] for note in served.events("note")] == [60]


@pytest.mark.parametrize("by_hand", [False, True])
def test_each_port_is_its_own_source(jack, instrument, serve, by_hand):
    piano, pedals, drums = instrument("Piano"), instrument("Pedals"), instrument("Drums")
    served = serve(*["--input", "Drums"] * by_hand)
    for name in ("Piano", "Pedals", "Drums") * by_hand:
        jack.connect(f"{name} Out:midi", "Sideman In:midi")
    if by_hand:
        connected(served, inputs=["Drums Out:midi", "Pedals Out:midi", "Piano Out:midi"])
    drums.play(clock(120, 20))
    piano.send((0x90, 60, 80))
    served.wait_for("note", pitch=60)
    pedals.stop()
    served.wait_for("warning", message="Lost the input 'Pedals Out:midi'; waiting for its return.")
    piano.send((0x90, 64, 80))
    assert served.wait_for("note")["pitch"] == 64
    assert [note["velocity"] for note in served.events("note")] == [80, 80]
    piano.send((0xFE,))  # and never again, while the clock goes on
    served.wait_for("note", pitch=60, velocity=0)


def test_no_tick_is_lost_while_another_keyboard_is_plugged_in(jack, instrument, serve, tmp_path):
    (config := tmp_path / "c.toml").write_text(f"[midi]\nlog = '{tmp_path / 'log'}'")
    drums, served = instrument("Drums"), serve("--config", config)
    drums.play(ticks := clock(1200, 2))
    instrument("Piano")
    connected(served, inputs=["Drums Out:midi", "Piano Out:midi"])
    eventually(lambda: len(read_log(tmp_path / "log")) == len(ticks))
    assert not served.events("warning")


def test_a_killed_driver_leaves_no_note_sounding_on_any_channel(jack, instrument, serve):
    _, piano, served = instrument("Organ"), instrument("Piano"), serve()
    served.command("set", controls={"thru": True, "overlap": True})
    piano.send((0x90, 60, 80), (0x80, 60, 0))
    connected(served, output="Piano In:midi")
    begin_long_answer(served, piano)
    piano.send((0x93, 50, 80))
    eventually(lambda: (3, 50) in hung_notes(piano.heard))
    driver_of(served).kill()
    served.wait_for("answer_end", interrupted=True)
    eventually(lambda: {(0xB0, 120, 0), (0xB3, 120, 0)} <= set(piano.heard))
    assert not hung_notes(piano.heard)


def test_a_stalled_server_sends_no_burst_of_ticks_and_blames_no_cable(jack, instrument, serve):
    piano, served = instrument("Piano"), serve()
    served.command("set", controls={"send_clock": True, "pulse": "fixed", "tempo_bpm": 120})
    piano.play([(0, (0x90, 60, 80)), *((n / 4, (0xFE,)) for n in range(80))])
    served.wait_for("note")
    served.freeze()
    time.sleep(2.5)
    woken_s = time.perf_counter()
    served.process.send_signal(signal.SIGCONT)
    eventually(lambda: piano.timed("heard")[-1][0] > woken_s + 0.5)
    since_s = [time_s - woken_s for time_s, _ in piano.timed("heard") if time_s > woken_s]
    assert len(since_s) <= 48 * since_s[-1] + 8
    assert not served.events("warning")


def test_a_frozen_jack_is_told_of_and_heard_again(jack, instrument, serve):
    piano, served = instrument("Piano"), serve()
    begin_long_answer(served, piano)
    jack.freeze()
    served.wait_for("warning", lambda told: "(jack) has stopped" in told["message"])
    jack.process.send_signal(signal.SIGCONT)
    connected(served, inputs=["Piano Out:midi"], output="Piano In:midi")
    assert falls_silent(piano)
    piano.send((0x90, 40, 80))
    served.wait_for("note", pitch=40)


def test_the_far_end_of_a_bus_with_any_name_is_not_blamed(jack, instrument, serve):
    bus, served = instrument("Cable", echo_delay_s=0.002), serve("--output", "Cable")
    begin_long_answer(served, bus)
    eventually(lambda: (0xA0, 127, 0) in [sent for _, sent in bus.timed("played")])
    served.command("panic")
    assert falls_silent(bus)
    served.stop()
    assert (len(served.events("note")), served.events("warning")) == (6, [])
