"""A Sideman output that keeps the present key in a text file, for a streaming overlay."""

from pathlib import Path

from sideman.realtime.engine.events import KeyHeard
from sideman.realtime.outputs.feed import Feed


class KeyFile:
    def __init__(self, path: str = "key.txt") -> None:
        self.path = Path(path)

    async def run(self, feed: Feed) -> None:
        async for event in feed:
            if isinstance(event, KeyHeard) and event.changed:
                self.path.write_text(event.key or "", encoding="utf-8")
