import heapq
import itertools

import pytest

from sideman.realtime.ports.driver.echo import EchoGuard

ON, OFF = (0x90, 60, 80), (0x80, 60, 0)


class Stage:
    """The guard between a player and an output that comes back `loop_s` later, or never."""

    def __init__(self, loop_s=None, thru=False, passes=lambda message: message):
        self.loop_s, self.thru, self.passes = loop_s, thru, passes
        self.now_s, self.heard, self.waits_s, self.echoes = 0.0, [], [], 0
        self._due, self._order = [], itertools.count()
        self._guard = EchoGuard(self._accept, self._reject, lambda: None)

    def play(self, time_s, message, source="Piano"):
        self._at(time_s, lambda: self._guard.hear(self.now_s, source, message))

    def answer(self, time_s, message):
        self._at(time_s, lambda: self._send(message, is_thru=False))

    def run(self, until_s=100.0):
        while self._due and self._due[0][0] < until_s:
            self.now_s, _, action = heapq.heappop(self._due)
            action()
            probes, wait_s = self._guard.advance(self.now_s)
            for probe in probes:
                self._send(probe, is_thru=True)
            self._at(self.now_s + wait_s + 1e-6, lambda: None)
        return self.heard

    def _at(self, time_s, action):
        heapq.heappush(self._due, (time_s, next(self._order), action))

    def _send(self, message, is_thru):
        self._guard.sent(self.now_s, message, is_thru)
        if self.loop_s is not None and (passed := self.passes(message)):
            self.play(self.now_s + self.loop_s, passed)

    def _accept(self, time_s, _, message):
        self.heard.append(message)
        self.waits_s.append(self.now_s - time_s)
        if self.thru:
            self._at(self.now_s, lambda: self._send(message, is_thru=True))

    def _reject(self, _):
        self.echoes += 1


def repeat(act, start_s, times, gap_s=0.085):
    for number in range(times):
        act(start_s + number * gap_s, ON)
        act(start_s + (number + 0.5) * gap_s, OFF)


@pytest.mark.parametrize("delay_s", [0.002, 0.05, 0.099])
def test_a_player_who_doubles_the_answer_and_then_repeats_a_note_is_always_heard(delay_s):
    stage = Stage(thru=True)
    stage.answer(1.0, ON)
    repeat(stage.play, 1.0 + delay_s, 200)
    assert (stage.run(), stage.echoes) == ([ON, OFF] * 200, 0)
    assert max(stage.waits_s) < 0.15
    assert not any(stage.waits_s[4:])


@pytest.mark.parametrize("loop_s", [0.002, 0.095])
@pytest.mark.parametrize("channel", [0, 3])
def test_no_note_of_an_answer_that_comes_back_is_heard(loop_s, channel):
    stage = Stage(loop_s, passes=lambda message: (message[0] | channel, *message[1:]))
    repeat(stage.answer, 1.0, 20)
    stage.play(1.5, (0x90, 60, 81))
    assert stage.run() == [(0x90, 60, 81)]
    assert stage.echoes == 40


@pytest.mark.parametrize("loop_s", [0.002, 0.09])
@pytest.mark.parametrize("played", [[ON, OFF], [(0xB0, 1, 5), (0xB0, 1, 6)]])
def test_thru_does_not_howl_round_a_loop(loop_s, played):
    stage = Stage(loop_s, thru=True)
    stage.play(1.0, played[0])
    stage.play(1.04, played[1])
    assert len(stage.run()) <= 4
    assert stage.heard[-1] == played[1]


def test_a_loop_that_passes_no_probe_is_known_by_its_third_note():
    stage = Stage(0.02, passes=lambda message: message if message[1] != 127 else None)
    repeat(stage.answer, 1.0, 20, gap_s=0.5)
    assert stage.run() == [ON, OFF] * 2


@pytest.mark.parametrize("loop_s", [0.002, 0.07])
def test_a_loop_that_is_undone_stops_costing_notes(loop_s):
    stage = Stage(loop_s, thru=True)
    repeat(stage.answer, 1.0, 3, gap_s=0.5)
    stage.run()
    stage.loop_s = None
    repeat(stage.answer, 5.0, 10, gap_s=0.5)
    repeat(stage.play, 20.0, 20)
    assert stage.run() == [ON, OFF] * 20


def test_a_loop_on_one_input_costs_another_nothing():
    stage = Stage(0.002, thru=True)
    stage.answer(1.0, ON)
    stage.answer(1.1, OFF)
    repeat(lambda *played: stage.play(*played, "Pads"), 2.0, 20)
    assert stage.run() == [ON, OFF] * 20


def test_a_layered_note_a_wavering_pedal_and_a_second_clock_are_no_echo():
    stage = Stage(thru=True)
    pedal = [(0xB0, 64, 127), (0xB0, 64, 0), (0xB0, 64, 127)]
    played = [ON, OFF, ON, (0x91, 60, 80), *pedal, (0xF8,), (0xF8,)]
    for number, message in enumerate(played):
        stage.play(number / 1000, message)
    assert stage.run() == played
