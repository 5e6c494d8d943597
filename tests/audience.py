"""The server inside the test's own loop, and an output that keeps all that it tells."""

import asyncio
from contextlib import asynccontextmanager

from sideman.realtime.config.presets import read_settings
from sideman.realtime.config.settings import Settings
from sideman.realtime.config.toml_file import convert_table
from sideman.realtime.engine import commands
from sideman.realtime.server.server import Server
from sideman.tools.harness.processes import eventually


class Audience:
    def __init__(self):
        self.events, self._read_to = [], 0

    async def run(self, feed):
        async for event in feed:
            self.events.append(event)

    async def sees(self, kind, test=bool):
        """The next such event after the last that was seen."""

        def find():
            while self._read_to < len(self.events):
                self._read_to += 1
                if isinstance(event := self.events[self._read_to - 1], kind) and test(event):
                    return event
            return None

        return await asyncio.to_thread(eventually, find)


@asynccontextmanager
async def serving(*presets, **tables):
    tables = {"midi": {"api": "none"}, "web": {"enabled": False}} | tables
    settings = convert_table(tables, Settings, "The test", read_settings(None, presets, None))
    audience = Audience()
    async with Server(settings, outputs={"audience": audience}) as server:
        yield server, audience


def play_and_cue(server):
    for velocity in (80, 0):
        for pitch in (60, 64, 67):
            server.submit(commands.PlayNote(pitch, velocity))
    server.submit(commands.Cue())
