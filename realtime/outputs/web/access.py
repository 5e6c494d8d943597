"""Who may reach the page: this machine alone, or with a token, the local network."""

import ipaddress
import secrets
import socket
from pathlib import Path

import ifaddr
from aiohttp import hdrs, web

from sideman.models.errors import SidemanError
from sideman.realtime.outputs.addresses import LOOPBACK

HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}

_LOOPBACK_NAMES = ("localhost", LOOPBACK, "::1")
_TOKEN_BYTES = 16


def check_host(request: web.Request, lan: bool) -> None:
    """A foreign name that leads here is a web site rebinding its DNS to get at Sideman."""
    try:
        name = request.url.host if hdrs.HOST in request.headers else None
    except ValueError:
        name = None
    if name not in _LOOPBACK_NAMES and not (lan and name and _names_this_machine(name)):
        raise web.HTTPForbidden(text="Sideman answers only at the link that it printed.")


def check_origin(request: web.Request) -> None:
    """Browsers let any site open a socket to any host, but say which; other apps send no Origin."""
    own = f"http://{request.host}"
    if request.headers.get(hdrs.ORIGIN, own).lower() != own.lower():
        raise web.HTTPForbidden(text="Sideman takes commands from no other site's page.")


def check_token(request: web.Request, token: str) -> None:
    offered = request.query.get("token", "").encode(errors="replace")
    if not secrets.compare_digest(offered, token.encode()):
        raise web.HTTPForbidden(text="Use the whole link that Sideman printed, token and all.")


def lasting_token(path: Path) -> str:
    """Kept between runs, so that a tablet finds its way back after a restart."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
        token = path.read_text(errors="replace").strip()
        if len(token) < 2 * _TOKEN_BYTES or not (token.isascii() and token.isalnum()):
            token = secrets.token_hex(_TOKEN_BYTES)
            path.write_text(token)
    except OSError as error:
        raise SidemanError(f"Cannot keep the page's token in {path}: {error.strerror}.") from error
    return token


def lan_address() -> str:
    """Home networks use 192.168, and containers 172.16 and up, so the first is the best guess."""
    addresses = [
        ipaddress.IPv4Address(ip.ip)
        for adapter in ifaddr.get_adapters()
        for ip in adapter.ips
        if isinstance(ip.ip, str)
    ]
    usable = [str(ip) for ip in addresses if not (ip.is_loopback or ip.is_link_local)]
    usable.sort(key=lambda ip: (not ip.startswith("192.168."), ip.startswith("172.")))
    return usable[0] if usable else LOOPBACK


def _names_this_machine(name: str) -> bool:
    own = socket.gethostname().lower()
    try:
        ipaddress.ip_address(name)  # a number cannot be rebound
    except ValueError:
        return name in (own, f"{own.partition('.')[0]}.local")
    return True
