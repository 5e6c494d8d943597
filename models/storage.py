"""Writing a file so that a crash or a full disk never leaves half of it."""

import os
from pathlib import Path

from sideman.models.errors import SidemanError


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
