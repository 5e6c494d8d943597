"""Sideman's folder, and the folders in it whose files go by name: styles and presets."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from sideman.models.errors import SidemanError
from sideman.models.files.names import file_stem, folded, name_fault, name_of_stem, tidy_name


def home_folder() -> Path:
    """Where the player's own config, presets, styles and takes are kept."""
    return Path(os.environ.get("SIDEMAN_HOME") or platformdirs.user_data_path("sideman", False))


def is_kept(path: Path) -> bool:
    """Whether there is such a file. A folder that cannot be read is not taken for an empty one."""
    with _reading(path.parent):
        return stat.S_ISREG(path.stat().st_mode)
    return False


def files_in(folder: Path, suffix: str) -> list[Path]:
    """In order of name, and without hidden ones, such as the `._x` that macOS puts beside `x`."""
    with _reading(folder):
        paths = (path for path in folder.iterdir() if path.suffix.lower() == suffix)
        return sorted(path for path in paths if path.name[0] != "." and is_kept(path))
    return []


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SidemanError(f"Cannot make {folder}: {error.strerror}.") from error


def match_name(asked: str, names: Iterable[str]) -> str | None:
    """The very name if it is there, and otherwise the first that is the same to a reader."""
    alike = [name for name in names if folded(name) == folded(asked)]
    return min(alike, key=lambda name: (name != asked, name.strip() != asked.strip()), default=None)


@dataclass(frozen=True)
class NamedFiles:
    """A name is looked for among the files that are there, so none can lead out of the folder."""

    folder: Path
    suffix: str

    def by_name(self) -> dict[str, Path]:
        paths = files_in(self.folder, self.suffix)
        named = {name_of_stem(os.fsencode(own.stem).decode(errors="replace")): own for own in paths}
        return {name: path for name, path in named.items() if not name_fault(name)}

    def new_file(self, name: str) -> Path:
        """Where one of this name belongs. The caller has seen that the name is free."""
        path = self.folder / f"{file_stem(tidy_name(name))}{self.suffix}"
        make_folder(self.folder)
        return path


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    """Leaves the block early if what it looks for is not there."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        raise SidemanError(f"Cannot read {folder}: {error.strerror}.") from error
