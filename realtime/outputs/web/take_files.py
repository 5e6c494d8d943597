"""The takes, of this run and of earlier ones, and no other file that shares their folder."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from aiohttp import hdrs, web

from sideman.models.errors import SidemanError
from sideman.models.files.home import files_in
from sideman.realtime.midi_file.files import read_performance
from sideman.realtime.midi_file.metas import TAKE_MARK
from sideman.realtime.outputs.web.access import HEADERS

_HEAD_BYTES = 4096  # a take's mark is among its first events
_ROWS_AT_ONCE = 500  # encoding holds the interpreter, which the music needs too


class TakeFiles:
    """Files are read on other threads, so that events keep flowing."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.recording: str | None = None  # which is not offered until it is whole

    async def listed(self) -> list[dict[str, Any]]:
        """Oldest first."""
        return await asyncio.to_thread(self._list)

    async def index(self, request: web.Request) -> web.Response:
        return web.json_response(await self.listed(), headers=HEADERS)

    async def download(self, request: web.Request) -> web.FileResponse:
        path = await self._find(request)
        download = {
            hdrs.CONTENT_TYPE: "audio/midi",
            hdrs.CONTENT_DISPOSITION: f"attachment; filename*=UTF-8''{quote(path.name, safe='')}",
        }
        return web.FileResponse(path, headers=HEADERS | download)

    async def notes(self, request: web.Request) -> web.Response:
        try:
            body = await asyncio.to_thread(_as_json, await self._find(request))
        except SidemanError as error:
            raise web.HTTPUnprocessableEntity(text=str(error), headers=HEADERS) from error
        return web.Response(body=body, content_type="application/json", headers=HEADERS)

    async def _find(self, request: web.Request) -> Path:
        """Among those that are listed, so that no name can lead to any other file."""
        name = request.match_info["name"]
        if not any(take["file"] == name for take in await self.listed()):
            raise web.HTTPNotFound(text="There is no such take.")
        return self._folder / name

    def _list(self) -> list[dict[str, Any]]:
        takes: list[dict[str, Any]] = []
        with suppress(SidemanError):  # it is told when a take is begun there
            for path in files_in(self._folder, ".mid"):
                with suppress(OSError), path.open("rb") as file:
                    if path.name != self.recording and TAKE_MARK in file.read(_HEAD_BYTES):
                        takes.append({"file": path.name, "saved": path.stat().st_mtime})
        return sorted(takes, key=lambda take: take["saved"])


def _as_json(path: Path) -> bytes:
    take = read_performance(path, player_only=False)
    notes = take.notes[["onset_s", "release_s", "pitch", "velocity", "part"]]
    pedals = take.pedals[["time_s", "data1", "data2"]]
    fields = {"parts": take.part_names, "notes": _rows(notes), "pedals": _rows(pedals)}
    return msgspec.json.encode(fields)


def _rows(table: Any) -> msgspec.Raw:
    starts = range(0, len(table), _ROWS_AT_ONCE)
    lists = (msgspec.json.encode(table[start : start + _ROWS_AT_ONCE].tolist()) for start in starts)
    return msgspec.Raw(b"[%b]" % b",".join(rows[1:-1] for rows in lists))
