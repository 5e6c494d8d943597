"""Where the MQTT broker is, and how to log in to it."""

import os
import socket
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import unquote, urlsplit

from sideman.models.errors import SidemanError
from sideman.realtime.config.output_settings import MqttSettings
from sideman.realtime.outputs.addresses import LOOPBACK, listen, parse_address

PASSWORD_VARIABLE = "SIDEMAN_MQTT_PASSWORD"

_USUAL_PORTS = {"mqtt": 1883, "mqtts": 8883}
# It never quotes the address, which may hold a password.
_BAD_URL = (
    "The MQTT broker must be mqtt://HOST:PORT, mqtts://HOST:PORT, embedded or embedded:PORT"
    f" (a password with / ? # or [ in it goes in {PASSWORD_VARIABLE})."
)


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: ssl.SSLContext | None = None
    embedded: socket.socket | None = None  # listening, for Sideman's own broker to serve

    @classmethod
    def from_settings(cls, settings: MqttSettings) -> Self:
        url = settings.url.strip()
        scheme, _, port = url.partition(":")
        if scheme == "embedded":
            if port and not port.isdecimal():
                raise SidemanError(_BAD_URL)
            address = parse_address(port or str(_USUAL_PORTS["mqtt"]), "The embedded broker")
            listener = listen(*address, socket.SOCK_STREAM, "the embedded MQTT broker")
            return cls(LOOPBACK, listener.getsockname()[1], embedded=listener)
        return cls._remote(url if "://" in url else f"mqtt://{url}", settings)

    @classmethod
    def _remote(cls, url: str, settings: MqttSettings) -> Self:
        try:
            parts = urlsplit(url)
            port = parts.port or _USUAL_PORTS[parts.scheme]
            host = (parts.hostname or "").encode("idna").decode()
        except (ValueError, KeyError):
            raise SidemanError(_BAD_URL) from None
        extra = parts.path.strip("/") or parts.query or parts.fragment
        if parts.scheme not in _USUAL_PORTS or not host or extra:
            raise SidemanError(_BAD_URL)
        username = unquote(parts.username or "") or settings.username
        password = unquote(parts.password or "") or settings.password
        if password and not username:
            raise SidemanError("MQTT takes a password only with a user name; set mqtt.username.")
        if settings.ca_file and parts.scheme != "mqtts":
            raise SidemanError("mqtt.ca_file is for TLS; begin the broker's address with mqtts://.")
        return cls(
            host,
            port,
            username or None,
            password or os.environ.get(PASSWORD_VARIABLE),
            _trusting(settings.ca_file) if parts.scheme == "mqtts" else None,
        )

    @property
    def url(self) -> str:
        """Safe to show."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"


def _trusting(ca_file: str) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=Path(ca_file).expanduser() if ca_file else None)
    except OSError as error:
        raise SidemanError(f"Cannot read certificates from {ca_file}: {error.strerror}.") from error
