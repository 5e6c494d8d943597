"""The web server: the page's files, its socket, and the takes."""

import contextlib
import logging
import os
import socket
import subprocess
import sys
from pathlib import Path
from typing import get_args

import fontpkg
from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

from sideman.models.errors import SidemanError
from sideman.models.files.home import home_folder
from sideman.models.music.keys import KEYS
from sideman.models.music.scales import SCALE_STEPS, Scale
from sideman.models.music.timeline import SURE_BAR
from sideman.realtime.config.output_settings import WebSettings
from sideman.realtime.engine.events import Event, Status, TakeSaved
from sideman.realtime.engine.input.wiring import Action
from sideman.realtime.outputs.addresses import LOOPBACK, listen
from sideman.realtime.outputs.feed import Feed
from sideman.realtime.outputs.web import access
from sideman.realtime.outputs.web.sockets import Sockets
from sideman.realtime.outputs.web.take_files import TakeFiles

USUAL_PORT = 8440

_PAGE = Path(__file__).with_name("page")
# Named here because Windows' registry often calls a script text/plain, which browsers won't run.
_CONTENT_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
    ".ttf": "font/ttf",
}
_TYPEFACES = {"/fonts/fraunces.ttf": "Fraunces", "/fonts/instrument-sans.ttf": "Instrument Sans"}

# aiohttp logs a traceback, token and all, for each request that is not HTTP.
_LOGGER = logging.getLogger(__name__)
_LOGGER.addHandler(logging.NullHandler())


class Site:
    def __init__(self, settings: WebSettings, takes_folder: Path) -> None:
        self._settings = settings
        self._takes = TakeFiles(takes_folder)
        self._files = {
            f"/{path.relative_to(_PAGE).as_posix()}": path
            for path in _PAGE.rglob("*")
            if path.suffix in _CONTENT_TYPES
        }
        self._files |= {route: fontpkg.path(family) for route, family in _TYPEFACES.items()}
        self._token = access.lasting_token(home_folder() / "page-token") if settings.lan else ""
        self._listener = _listen("0.0.0.0" if settings.lan else LOOPBACK, settings.port)
        host = access.lan_address() if settings.lan else LOOPBACK
        query = f"?token={self._token}" if settings.lan else ""
        self.url = f"http://{host}:{self._listener.getsockname()[1]}/{query}"

    async def run(self, feed: Feed) -> None:
        sockets = Sockets(feed)
        runner = web.AppRunner(
            self._application(sockets), access_log=None, logger=_LOGGER, shutdown_timeout=0.2
        )
        await runner.setup()
        try:
            await web.SockSite(runner, self._listener).start()
            if self._settings.open_browser:
                _open_browser(self.url)
            async for event in feed:
                self._remember(event)
                await sockets.broadcast(event)
            await sockets.close()
        finally:
            await runner.cleanup()

    def _application(self, sockets: Sockets) -> web.Application:
        application = web.Application(middlewares=[self._guard])
        application.router.add_get("/socket", sockets.serve)
        application.router.add_get("/session", self._session)
        application.router.add_get("/takes", self._takes.index)
        application.router.add_get("/takes/{name:[^/]+}", self._takes.download)
        application.router.add_get("/takes/{name:[^/]+}/notes", self._takes.notes)
        for route in ("/", *self._files):
            application.router.add_get(route, self._file)
        return application

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        access.check_host(request, self._settings.lan)
        access.check_origin(request)
        if self._settings.lan and request.path not in self._files:
            access.check_token(request, self._token)
        return await handler(request)

    def _remember(self, event: Event) -> None:
        if isinstance(event, Status):
            self._takes.recording = event.recording
        elif isinstance(event, TakeSaved) and event.file == self._takes.recording:
            self._takes.recording = None

    async def _file(self, request: web.Request) -> web.FileResponse:
        path = self._files["/index.html" if request.path == "/" else request.path]
        content_type = {hdrs.CONTENT_TYPE: _CONTENT_TYPES[path.suffix]}
        return web.FileResponse(path, headers=access.HEADERS | content_type)

    async def _session(self, request: web.Request) -> web.Response:
        """The names and music theory that the page does not hold."""
        session = {
            "keys": [{"name": str(key), "sharps": key.sharps} for key in KEYS],
            "scales": [str(Scale(tonic, name)) for name in SCALE_STEPS for tonic in range(12)],
            "actions": get_args(Action),
            "sure_bar": SURE_BAR,
        }
        return web.json_response(session, headers=access.HEADERS)


def _listen(host: str, port: int | None) -> socket.socket:
    if port is None:
        # Neighbours first, so that a second Sideman keeps its address over a restart too.
        for usual_port in range(USUAL_PORT, USUAL_PORT + 10):
            with contextlib.suppress(SidemanError):
                return listen(host, usual_port, socket.SOCK_STREAM, "the page")
    return listen(host, port or 0, socket.SOCK_STREAM, "the page")


def _open_browser(url: str) -> None:
    """From a process of its own, or the browser's chatter would land in `--json` output."""
    has_screen = {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys()
    if has_screen or sys.platform in ("darwin", "win32"):
        subprocess.Popen(
            [sys.executable, "-I", "-m", "webbrowser", "-t", url],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for Sideman, not for the browser
        )
