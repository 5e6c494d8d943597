import pytest

from sideman.realtime.engine.commands import Cue, PlayNote, SavePreset, Sustain
from sideman.realtime.outputs.gate import Gate


class Sender:
    def __init__(self):
        self.now_s = 1000.0
        self.admitted, self.refusals = [], []
        self.gate = Gate("a test", self.admitted.append, self.refusals.append, lambda: self.now_s)

    def send(self, command, times=1):
        for _ in range(times):
            self.gate.admit(lambda: command)


@pytest.mark.parametrize(("command", "per_s"), [(Cue(), 500), (SavePreset("mine"), 10)])
def test_a_flood_is_cut_to_the_stated_limit_with_only_a_few_refusals(command, per_s):
    sender = Sender()
    sender.send(command, times=5000)
    assert len(sender.admitted) == 2 * per_s
    assert len(sender.refusals) == 6
    assert f"{per_s} a second" in sender.refusals[0]
    sender.now_s += 1
    sender.send(command, times=5000)
    assert len(sender.admitted) == 3 * per_s


def test_a_flood_never_leaves_a_note_or_the_pedal_down():
    sender = Sender()
    sender.send(PlayNote(60, 80))
    sender.send(Sustain(True))
    sender.send(Cue(), times=5000)
    sender.send(PlayNote(60, 0), times=2)
    sender.send(Sustain(False))
    assert sender.admitted[-3:] == [Cue(), PlayNote(60, 0), Sustain(False)]


def test_what_a_departed_sender_held_is_released():
    sender = Sender()
    for command in (PlayNote(60, 80), PlayNote(64, 80), Sustain(True), PlayNote(60, 0)):
        sender.send(command)
    sender.gate.release_all()
    assert set(sender.admitted[4:]) == {PlayNote(64, 0), Sustain(False)}
