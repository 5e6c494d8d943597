"""`sideman serve` as a process of its own, on real JACK ports."""

import signal

import psutil
import pytest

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
    (driver,) = psutil.Process(served.process.pid).children()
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
    piano.send((0x90, 30, 9), (0x80, 30, 0))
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
