"""The key as two MIDI controllers, for harmonisers and DAWs."""

from collections.abc import Sequence
from typing import Protocol

from sideman.realtime.config.output_settings import ControllerSettings
from sideman.realtime.engine.events import KeyHeard
from sideman.realtime.outputs.feed import Feed

_CONTROL_CHANGE = 0xB0


class MidiOut(Protocol):
    def send_message(self, message: Sequence[int], /) -> None: ...


class Controllers:
    def __init__(self, settings: ControllerSettings, port: MidiOut) -> None:
        self._settings = settings
        self._port = port

    async def run(self, feed: Feed) -> None:
        sent: str | None = None
        async for event in feed:
            # A harmoniser may click at each message, so nothing is sent twice.
            if isinstance(event, KeyHeard) and event.key not in (None, sent):
                self._send(event)
                sent = event.key

    def _send(self, heard: KeyHeard) -> None:
        settings = self._settings
        status = _CONTROL_CHANGE | settings.channel - 1
        mode = settings.major_value if heard.mode == "major" else settings.minor_value
        self._port.send_message(bytes((status, settings.tonic_controller, heard.tonic_number or 0)))
        self._port.send_message(bytes((status, settings.mode_controller, mode)))
