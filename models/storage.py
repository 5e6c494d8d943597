"""Whole files: read within a limit, and written so that a crash never leaves half of one."""

import os
from pathlib import Path

from sideman.models.errors import SidemanError


def read_whole(path: Path, max_bytes: int) -> bytes:
    """The content of a file, or of a pipe, unless there is more than `max_bytes`."""
    try:
        with path.open("rb") as file:
            # A pipe has no size, and asking for the limit would allocate it for every small file.
            content = file.read(min(os.fstat(file.fileno()).st_size or max_bytes, max_bytes) + 1)
    except OSError as error:
        raise SidemanError(f"Cannot read {path}: {error.strerror}.") from error
    if len(content) > max_bytes:
        raise SidemanError(f"Cannot read {path}: it is over the limit of {max_bytes >> 20} MB.")
    return content


def read_text(path: Path, max_bytes: int) -> str:
    """UTF-8, with or without the byte-order mark that Windows programs add."""
    content = read_whole(path, max_bytes)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise SidemanError(f"{path}, line {line}: this is not UTF-8; save it as UTF-8.") from error


def write_whole(path: Path, content: bytes) -> None:
    """Replace `path` with `content` in one step, or leave it as it was."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise SidemanError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        if os.path.lexists(partial):
            partial.unlink()


def check_writable(path: Path) -> None:
    """Refuse an output path before long work starts, rather than after it."""
    if path.is_dir():
        raise SidemanError(f"Cannot write {path}: it is a folder; give a file name.")
    if not path.parent.is_dir():
        raise SidemanError(f"Cannot write {path}: there is no folder {path.parent}.")
    if not os.access(path.parent, os.W_OK):
        raise SidemanError(f"Cannot write {path}: its folder is read-only.")
