"""The key, and if asked the chord and the beat, as MIDI controllers for harmonisers and DAWs."""

from collections.abc import Sequence
from typing import Protocol

from sideman.models.music.chords import QUALITY_STEPS
from sideman.models.music.midi import CONTROL_CHANGE
from sideman.realtime.config.output_settings import ControllerSettings
from sideman.realtime.engine.events import BeatHeard, ChordHeard, KeyHeard
from sideman.realtime.outputs.feed import Feed
from sideman.realtime.outputs.sure_key import SureKey

_Values = dict[int | None, int]  # by controller; None is one that is not wanted


class MidiOut(Protocol):
    def send_message(self, message: Sequence[int], /) -> None: ...


class Controllers:
    def __init__(self, settings: ControllerSettings, port: MidiOut) -> None:
        self._settings = settings
        self._port = port
        self._sent: _Values = {}

    async def run(self, feed: Feed) -> None:
        settings, sure_key = self._settings, SureKey()
        async for event in feed:
            if heard := sure_key.change(event):
                self._send_if_new(self._key_values(heard))
            match event:
                case ChordHeard(chord=str(chord), root_number=int(root)):
                    quality = list(QUALITY_STEPS).index(chord.split(":")[1].split("/")[0])
                    self._send_if_new(
                        {settings.root_controller: root, settings.quality_controller: quality}
                    )
                case BeatHeard():
                    self._send({settings.beat_controller: event.place})

    def _key_values(self, heard: KeyHeard) -> _Values:
        settings = self._settings
        by_mode = settings.major_value if heard.mode == "major" else settings.minor_value
        by_scale = {
            "dorian": settings.dorian_value,
            "mixolydian": settings.mixolydian_value,
            "blues": settings.blues_value,
        }.get(heard.scale or "")
        return {
            settings.tonic_controller: heard.tonic_number or 0,
            settings.mode_controller: by_mode if by_scale is None else by_scale,
        }

    def _send_if_new(self, values: _Values) -> None:
        """A harmoniser may click at each message."""
        values.pop(None, None)
        if not values.items() <= self._sent.items():
            self._sent |= values
            self._send(values)

    def _send(self, values: _Values) -> None:
        status = CONTROL_CHANGE | self._settings.channel - 1
        for controller, value in values.items():
            if controller is not None:
                self._port.send_message(bytes((status, controller, value)))
