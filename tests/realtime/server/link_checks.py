"""Run by test_link.py, inside its namespace. The second peer is aalink in another process."""

import asyncio
import json
import math
import socket
import subprocess
import sys

import pytest

from sideman.realtime.engine import commands, events
from sideman.tools.harness.processes import eventually
from tests.audience import serving

PEER = """
import aalink, asyncio, json, sys, time
async def main():
    link = aalink.Link(90)
    link.quantum, link.enabled = 3, True
    for line in sys.stdin:
        exec(line)
        print(json.dumps([time.perf_counter(), link.phase, link.tempo, link.num_peers]), flush=True)
asyncio.run(main())
"""


class Peer(subprocess.Popen):
    def __init__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        super().__init__([sys.executable, "-c", PEER], **pipes)

    def state(self, after=""):
        """The time, its place in a bar of three, its tempo and its count of peers."""
        print(after, file=self.stdin, flush=True)
        return json.loads(self.stdout.readline())

    def is_with(self, server, tempo_bpm):
        """Whether both are at this tempo, with their bar lines within 5 ms."""
        time_s, place_beats, own_bpm, _ = self.state()
        timeline = server._session.engine.responder.context.timeline
        apart_beats = math.remainder(timeline.beats(time_s - server._origin_s) - place_beats, 3)
        is_in_time = [own_bpm, timeline.tempo_bpm] == pytest.approx([tempo_bpm] * 2, abs=0.5)
        return is_in_time and abs(apart_beats) * timeline.period_s < 0.005


@pytest.fixture
def peer(running):
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    peer = running(Peer())
    peer.state("time.sleep(0.6)")  # Link takes the older of two sessions, if by half a second
    return peer


async def until(condition):
    await asyncio.to_thread(eventually, condition)


async def test_it_joins_at_the_sessions_tempo_follows_its_changes_and_leaves(peer):
    async with serving(controls={"pulse": "link", "beats_per_bar": 3}) as (server, audience):
        assert (await audience.sees(events.Notice)).message == "Link: 1 other app."
        await until(lambda: peer.is_with(server, 90))
        peer.state("link.tempo = 132")
        await until(lambda: peer.is_with(server, 132))
        peer.state("link.force_beat(link.beat + 1.4)")
        await until(lambda: peer.is_with(server, 132))
        server.submit(commands.SetControls({"tempo_bpm": 75}))
        await until(lambda: peer.is_with(server, 75))
        server.submit(commands.NewSong())
        await audience.sees(events.KeyHeard)
        await until(lambda: peer.is_with(server, 75))
        server.submit(commands.SetControls({"pulse": "free"}))
        await until(lambda: peer.state()[-1] == 0)


async def test_it_leaves_a_session_alone_until_there_is_a_beat_and_then_leads_it(peer):
    async with serving(controls={"lead_link": True, "beats_per_bar": 3}) as (server, audience):
        await audience.sees(events.Notice)
        await asyncio.sleep(0.2)
        assert peer.state()[2] == pytest.approx(90)
        server.submit(commands.SetControls({"pulse": "fixed", "tempo_bpm": 300, "click": True}))
        await until(lambda: peer.is_with(server, 300))
        for beats in (0.15, 1.4):  # one is steered away, and the other jumped
            peer.state(f"link.force_beat(link.beat + {beats})")
            await until(lambda: peer.is_with(server, 300))
