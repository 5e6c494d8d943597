"""Whole files: read within a limit, and written so that a crash never leaves half of one."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sideman.models.errors import SidemanError


def read_whole(path: Path, max_bytes: int) -> bytes:
    """The content of a file, or of a pipe, unless there is more than `max_bytes`."""
    try:
        with path.open("rb") as file:
            # Reading allocates all that is asked for, so ask for no more than the file has.
            size = os.fstat(file.fileno()).st_size if path.is_file() else max_bytes
            content = file.read(min(size, max_bytes) + 1)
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
    with _writing(path):
        if path.exists() and not path.is_file():
            path.write_bytes(content)  # a pipe or /dev/null is to be fed, never replaced
            return
        _spare_if_read_only(path)
        target = Path(os.path.realpath(path))
        partial = target.with_name(f".{os.urandom(8).hex()}.partial")
        try:
            with partial.open("xb") as file:
                if target.exists():
                    partial.chmod(target.stat().st_mode)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Refuse an output path before long work starts, rather than after it."""
    with _writing(path):
        if path.is_dir():
            raise SidemanError(f"Cannot write {path}: it is a folder; give a file name.")
        if not path.parent.is_dir():
            raise SidemanError(f"Cannot write {path}: there is no folder {path.parent}.")
        if (path.is_file() or not path.exists()) and not os.access(path.parent, os.W_OK):
            raise SidemanError(f"Cannot write {path}: its folder is read-only.")
        _spare_if_read_only(path)


def _spare_if_read_only(path: Path) -> None:
    """Renaming over a file asks only its folder's permission."""
    if path.exists() and not path.stat().st_mode & stat.S_IWUSR:
        raise SidemanError(f"Cannot write {path}: it is read-only.")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SidemanError(f"Cannot write {path}: {error.strerror}.") from error
