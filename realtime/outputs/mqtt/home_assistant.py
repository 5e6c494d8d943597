"""Home Assistant's MQTT discovery: Sideman appears as one device, with no YAML to write."""

import re
import zlib
from typing import Any, get_args, get_type_hints

import msgspec

from sideman.models.music.keys import KEYS
from sideman.realtime.engine.controls import LONGEST_ANSWER_BEATS, Controls
from sideman.realtime.engine.events import Status

_AUTOMATIC = "automatic"


class Discovery:
    def __init__(self, base_topic: str, prefix: str) -> None:
        self.birth_topic = f"{prefix}/status"
        self._base = base_topic
        self._prefix = prefix
        # Ids allow few characters; the checksum keeps `a/b` and `a_b` apart.
        plain = re.sub(r"[^a-zA-Z0-9_-]", "_", base_topic)
        is_plain = plain == base_topic
        self._node = plain if is_plain else f"{plain}_{zlib.crc32(base_topic.encode()):08x}"
        self._announced_styles: tuple[str, ...] | None = None

    def forget(self) -> None:
        self._announced_styles = None

    def due(self, status: Status) -> list[tuple[str, bytes]]:
        """The topic and payload of each entity, unless they are as last sent."""
        # A select logs an error for a value that is not among its options.
        styles = tuple(dict.fromkeys((*status.styles, status.controls.style)))
        if styles == self._announced_styles:
            return []
        self._announced_styles = styles
        return [
            (f"{self._prefix}/{component}/{self._node}/{name}/config", self._payload(name, config))
            for component, name, config in self._entities(styles)
        ]

    def _payload(self, name: str, config: dict[str, Any]) -> bytes:
        device_name = "Sideman" if self._base == "sideman" else f"Sideman {self._base}"
        shared = {
            "name": name.replace("_", " ").capitalize(),
            "unique_id": f"{self._node}_{name}",
            "device": {"identifiers": [self._node], "name": device_name},
            "origin": {"name": "Sideman"},
            "availability_topic": f"{self._base}/status",
            "availability_template": "{{ 'online' if value_json.online else 'offline' }}",
        }
        return msgspec.json.encode(shared | config)

    def _entities(self, styles: tuple[str, ...]) -> list[tuple[str, str, dict[str, Any]]]:
        percent = {"unit_of_measurement": "%"}
        per_minute = {"unit_of_measurement": "bpm"}
        switch = {"payload_on": "true", "payload_off": "false"}
        return [
            ("sensor", "key", self._key("value_json.key") | {"icon": "mdi:music-clef-treble"}),
            ("sensor", "mode", self._key("value_json.mode")),
            (
                "sensor",
                "confidence",
                self._key("(value_json.confidence * 10) | round * 10") | percent,
            ),
            ("sensor", "scale", self._key("value_json.scale")),
            ("sensor", "chord", self._state("chord", "value_json.name")),
            ("sensor", "metre", self._state("beat", "value_json.metre")),
            ("sensor", "tempo", self._state("beat", "value_json.tempo_bpm | round") | per_minute),
            ("sensor", "turn", self._status("value_json.turn")),
            ("button", "answer", self._button("cue")),
            ("button", "new_song", self._button("new_song")),
            ("button", "downbeat", self._button("downbeat")),
            ("button", "panic", self._button("panic")),
            ("select", "key_lock", self._key_lock()),
            ("select", "style", self._control("style") | {"options": styles}),
            ("select", "cue", self._choice("cue")),
            ("select", "accompany", self._choice("accompany")),
            ("switch", "click", self._control("click", " | lower") | switch),
            ("switch", "mute", self._control("mute", " | lower") | switch),
            ("number", "adventurousness", self._control("adventurousness") | _range(1, 0.01)),
            ("number", "length", self._control("length_beats") | _range(LONGEST_ANSWER_BEATS, 1)),
        ]

    def _state(self, event: str, expression: str) -> dict[str, Any]:
        return {"state_topic": f"{self._base}/{event}", "value_template": f"{{{{ {expression} }}}}"}

    def _key(self, expression: str) -> dict[str, Any]:
        return self._state("key", expression)

    def _status(self, expression: str) -> dict[str, Any]:
        """An offline status has no other fields, and `None` means unknown."""
        return self._state("status", f"({expression}) if value_json.online else None")

    def _control(self, name: str, filters: str = "") -> dict[str, Any]:
        state = self._status(f"value_json.controls.{name}{filters}")
        return state | {"command_topic": f"{self._base}/controls/{name}/set"}

    def _choice(self, name: str) -> dict[str, Any]:
        return self._control(name) | {"options": get_args(get_type_hints(Controls)[name])}

    def _button(self, command: str) -> dict[str, Any]:
        return {"command_topic": f"{self._base}/{command}/set"}

    def _key_lock(self) -> dict[str, Any]:
        unlock, lock = "{'type': 'unlock_key'}", "{'type': 'lock_key', 'key': value}"
        command = f"({unlock} if value == '{_AUTOMATIC}' else {lock}) | to_json"
        return self._key(f"value_json.key if value_json.locked else '{_AUTOMATIC}'") | {
            "options": [_AUTOMATIC, *map(str, KEYS)],
            "command_topic": f"{self._base}/set",
            "command_template": f"{{{{ {command} }}}}",
        }


def _range(highest: float, step: float) -> dict[str, Any]:
    return {"min": 0, "max": highest, "step": step}
