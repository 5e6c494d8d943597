"""What an output may replace: Sideman's own earlier output of the same kind, and nothing else.

A model says its kind on its card, and a picture names its maker. A MIDI file is signed with a
checksum, so that one that has since been edited counts as the user's own. A take is never signed.
"""

import os
import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from sideman.models.errors import SidemanError
from sideman.models.files.model_file import Kind, read_card
from sideman.models.files.storage import check_writable, read_whole

OutputKind = Kind | Literal["answer", "picture", "log"]

PICTURE_MAKER = "Drawn by Sideman"

_MAX_OUTPUT_BYTES = 64 * 2**20
_FIRST_EVENT = 22  # after the header chunk, and the first track's tag and length
_SIGNATURE = b"\x00\xff\x7f\x10\x7dSideman"  # a private meta event; eight hex digits end it
_LOG_LINE = re.compile(rb"-?\d+\.\d{6} (in|out)\b")


def check_output(path: Path, kind: OutputKind, others: Iterable[Path | None] = ()) -> None:
    """Refuse, before long work starts, an output that cannot be written or would destroy a file.

    `others` are the files that the command reads, and its other outputs.
    """
    check_writable(path)
    if path.exists() and not path.is_file():
        return  # a pipe or /dev/null holds nothing
    for other in filter(None, others):
        if _is_same_file(path, other):
            raise SidemanError(f"Cannot write {path}: it would replace {other}, which is in use.")
    if path.exists() and path.stat().st_size and not _is_earlier_output(path, kind):
        name = kind if kind in ("answer", "picture", "log") else f"{kind} model"
        raise SidemanError(
            f"Cannot write {path}: that file is not Sideman's own earlier {name}; "
            "give another name, or delete it first."
        )


def signed_midi(content: bytes) -> bytes:
    """A standard MIDI file, marked as one that a later output may replace."""
    signature = _SIGNATURE + b"%08x" % zlib.crc32(content[_FIRST_EVENT:])
    length = int.from_bytes(content[_FIRST_EVENT - 4 : _FIRST_EVENT]) + len(signature)
    return content[: _FIRST_EVENT - 4] + length.to_bytes(4) + signature + content[_FIRST_EVENT:]


def _is_same_file(path: Path, other: Path) -> bool:
    with suppress(OSError):
        return path.samefile(other)
    return os.path.realpath(path) == os.path.realpath(other)  # neither may be written yet


def _is_earlier_output(path: Path, kind: OutputKind) -> bool:
    with suppress(SidemanError, OSError):
        if kind == "log":
            with path.open("rb") as file:
                return bool(_LOG_LINE.match(file.read(64)))
        if kind == "picture":
            return PICTURE_MAKER.encode() in read_whole(path, _MAX_OUTPUT_BYTES)
        if kind == "answer":
            events = read_whole(path, _MAX_OUTPUT_BYTES)[_FIRST_EVENT:]
            rest = events[len(_SIGNATURE) + 8 :]
            return events.startswith(_SIGNATURE + b"%08x" % zlib.crc32(rest))
        return read_card(path).kind == kind
    return False
