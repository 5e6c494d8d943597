import asyncio
import subprocess
import sys
import threading

from sideman.realtime.engine.events import KeyHeard, NotePlayed, Ready, Status
from sideman.realtime.outputs.feed import MOST_WAITING_EVENTS
from tests.publishing import heard, publishing


class Keeper:
    """Keeps what it is fed, once it is allowed to start."""

    def __init__(self, blocked=False):
        self.events = []
        self.allowed = threading.Event()
        if not blocked:
            self.allowed.set()

    async def run(self, feed):
        self.allowed.wait()
        self.events = [event async for event in feed]
        self.state = feed.state()


class Raiser:
    async def run(self, feed):
        raise ZeroDivisionError("oops")


def test_every_event_arrives_in_order_even_at_closing():
    keeper = Keeper()
    notes = [NotePlayed(number, 60, 80) for number in range(1000)]
    with publishing({"keeper": keeper}) as station:
        for note in notes:
            station.publish(note)
    assert [type(event) for event in keeper.events[:3]] == [Ready, Status, KeyHeard]
    assert keeper.events[3:] == notes


def test_a_blocked_output_has_a_bounded_queue_and_resumes_with_the_latest_state():
    blocked = Keeper(blocked=True)
    with publishing({"blocked": blocked}) as station:
        station.publish(heard("D major"))
        station.publish(heard("F# minor"))
        for _ in range(2 * MOST_WAITING_EVENTS):
            station.publish(NotePlayed(2.0, 60, 80))
        blocked.allowed.set()
    assert len(blocked.events) <= MOST_WAITING_EVENTS
    assert blocked.events[:3] == blocked.state == [Ready(0.0), Status(0.0), heard("F# minor")]


def test_an_output_that_raises_is_reported_and_the_others_carry_on():
    keeper = Keeper()
    with publishing({"faulty": Raiser(), "keeper": keeper}) as station:
        assert (
            station.warning("faulty") == "The faulty output has stopped: ZeroDivisionError: oops."
        )
        station.publish(heard("D major"))
    assert keeper.events[-1] == heard("D major")


def test_outputs_that_never_return_do_not_hang_the_exit():
    program = """
import asyncio, time
from sideman.realtime.outputs.publisher import Publisher
class Sleeper:
    async def run(self, feed): time.sleep(1000)
class Delegator:
    async def run(self, feed): await asyncio.to_thread(time.sleep, 1000)
publisher = Publisher({"a": Sleeper(), "b": Delegator()}, print, time.monotonic)
publisher.start()
publisher.close()
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=60).returncode == 0


def test_a_reader_may_time_out_and_read_on():
    class Impatient:
        async def run(self, feed):
            while True:
                try:
                    async with asyncio.timeout(0.001):
                        self.last = await anext(feed)
                except TimeoutError:
                    timed_out.set()
                except StopAsyncIteration:
                    return

    timed_out, impatient = threading.Event(), Impatient()
    with publishing({"impatient": impatient}) as station:
        timed_out.wait(20)
        station.publish(heard("D major"))
    assert impatient.last == heard("D major")
