"""Hosts and ports as players write them, and the sockets on which Sideman listens."""

import os
import socket
from urllib.parse import urlsplit

from sideman.models.errors import SidemanError

LOOPBACK = "127.0.0.1"


def parse_address(text: str, setting: str, lowest_port: int = 0) -> tuple[str, int]:
    """`HOST:PORT`, `[IPV6]:PORT`, or a bare `PORT` on this machine."""
    written = text.strip()
    try:
        parts = urlsplit(f"//{written}" if ":" in written else f"//:{written}")
        if parts.port is not None and parts.port >= lowest_port and not parts.path:
            # Most OSC apps listen on IPv4 alone, where `localhost` may resolve to IPv6 first.
            is_local = parts.hostname in (None, "localhost")
            return LOOPBACK if is_local else str(parts.hostname), parts.port
    except ValueError:
        pass
    raise SidemanError(f"{setting} must be HOST:PORT, such as 127.0.0.1:9000, not {text!r}.")


def listen(host: str, port: int, kind: socket.SocketKind, purpose: str) -> socket.socket:
    """Bound before the server says that it is ready, so an eager client is never turned away."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, kind)
    try:
        # It lets a restart have its port back at once; on Windows it would share a busy port.
        if kind == socket.SOCK_STREAM and os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
        if kind == socket.SOCK_STREAM:
            listener.listen()
    except OSError as error:
        listener.close()
        raise SidemanError(
            f"Cannot listen on {host}:{port} for {purpose} ({error.strerror}); choose another port."
        ) from error
    return listener
