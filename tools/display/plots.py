"""Pictures. matplotlib is an extra, and is imported only when something is drawn."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from sideman.models.errors import SidemanError
from sideman.models.files.storage import write_whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = (".png", ".svg", ".pdf")


def can_draw() -> bool:
    return find_spec("matplotlib") is not None


def check_drawable(path: Path, others: Iterable[Path | None] = ()) -> None:
    """`check_output` for a picture."""
    from sideman.models.files.overwriting import check_output

    if not can_draw():
        raise SidemanError("Pictures need matplotlib; install Sideman with its `plot` extra.")
    if path.suffix.lower() not in _SUFFIXES:
        raise SidemanError(f"Cannot draw {path}: end its name with one of {', '.join(_SUFFIXES)}.")
    check_output(path, "picture", others)


@contextmanager
def picture(path: Path, size_inches: tuple[float, float] = (9, 5)) -> Iterator["Figure"]:
    """A figure to draw on, which is saved when the block ends."""
    check_drawable(path)
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    from sideman.models.files.overwriting import PICTURE_MAKER

    with rc_context({"text.parse_math": False}):  # a $ in a user's title is only a $
        figure = Figure(size_inches, dpi=120, layout="constrained")
        yield figure
        content = io.BytesIO()
        figure.savefig(content, format=path.suffix[1:], metadata={"Creator": PICTURE_MAKER})
    write_whole(path, content.getvalue())
