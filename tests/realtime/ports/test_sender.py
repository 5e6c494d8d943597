import pytest

from sideman.realtime.engine.output.schedule import Hush, Send
from sideman.realtime.ports.driver.sender import Sender

ON, OFF = (0x90, 60, 80), (0x80, 60, 0)


class Port:
    def __init__(self):
        self.now_s, self.sent = 5000.0, []
        self.sender = Sender(
            lambda message, _: self.sent.append((self.now_s, message)), lambda: self.now_s
        )

    def send(self, part, *timed):
        self.sender.take(Send(part, [(self.now_s + time_s, message) for time_s, message in timed]))

    @property
    def messages(self):
        return [message for _, message in self.sent]


def test_late_wakings_do_not_add_up():
    port = Port()
    port.send("answer", *((0.01 * n, (0x90, n % 128, 80)) for n in range(1000)))
    while (wait_s := port.sender.send_due()) < float("inf"):
        port.now_s += wait_s + 0.001
    assert sum(message[0] == 0x90 for message in port.messages) == 1000
    assert port.sent[-1][0] == pytest.approx(5000 + 9.99 + 0.001, abs=1e-6)


def test_after_a_stall_missed_notes_are_skipped_and_sounding_ones_ended():
    port = Port()
    port.send("answer", (0, ON), (1, OFF), (2, (0x90, 62, 80)), (3, (0x80, 62, 0)))
    port.now_s += 10
    port.sender.send_due()
    assert port.messages == [ON, OFF]


def test_an_answer_never_ends_the_players_note_of_the_same_pitch():
    port = Port()
    port.send("answer", (0, ON), (1, OFF))
    port.send("thru", (0, ON))
    port.sender.take(Hush("answer"))
    assert port.messages == [ON, OFF, ON]
    port.send("thru", (0, OFF))
    assert port.messages == [ON, OFF, ON, OFF]
