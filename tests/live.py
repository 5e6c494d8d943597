"""Steps that the tests of a running server share."""

from sideman.tools.harness.processes import eventually, hung_notes
from tests.music import cadence
from tests.rehearsal import messages_of

CUE = (0xB0, 67, 127), (0xB0, 67, 0)
RESETS = [(0xB0, 64, 0), (0xB0, 123, 0), (0xB0, 120, 0)]


def quick_cadence(key="C major"):
    return messages_of(cadence(key, times=1, beat_s=0.12))


def connected(served, **ports):
    return served.wait_for("status", lambda status: ports.items() <= status["ports"].items())


def begin_long_answer(served, synth):
    """Returns once the synth has begun a note of many seconds, with more to come."""
    controls = {"cue": "manual", "pulse": "fixed", "tempo_bpm": 20, "on_beat": False}
    served.command("set", controls=controls | {"length_beats": 32, "density": 0})
    for pitch in (60, 64, 67):
        served.command("note", pitch=pitch, velocity=80)
    served.command("cue")
    for pitch in (60, 64, 67):
        served.command("note", pitch=pitch, velocity=0)
    eventually(lambda: hung_notes(synth.heard))


def falls_silent(synth):
    eventually(lambda: synth.heard[-3:] == RESETS)
    return not hung_notes(synth.heard)


def complaints(served):
    return [line for line in served.stderr.splitlines() if not line.startswith("Compiling")]
