"""Finding a style by its name or its file. Only `load_style` imports the kernels."""

from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from sideman.models.errors import SidemanError
from sideman.models.files.home import NamedFiles, home_folder, match_name
from sideman.models.files.names import folded, tidy_name

if TYPE_CHECKING:
    from sideman.models.melody.classifier import Repertoire
    from sideman.models.melody.style import Style

DEFAULT_STYLE = "default"
AUTO_STYLE = "auto"  # whichever shipped style is nearest to what the player is playing

_SHIPPED = NamedFiles(Path(__file__).with_name("styles"), ".safetensors")
CLASSIFIER_FILE = Path(__file__).with_name("classifier.safetensors")


def style_names() -> list[str]:
    """The shipped styles, the default first."""
    return sorted(_SHIPPED.by_name(), key=lambda name: (name != DEFAULT_STYLE, name))


def all_style_names() -> list[str]:
    """The shipped styles, `auto`, and then the player's own."""
    return list(dict.fromkeys([*style_names(), AUTO_STYLE, *_own().by_name()]))


def find_style(name_or_file: str) -> Path:
    """The file of a style, shipped or the player's own, named in any letter case; or any file."""
    files = _SHIPPED.by_name()
    with suppress(SidemanError):  # it is told below, unless a shipped style or a file will do
        files |= _own().by_name()
    if (name := match_name(name_or_file, files)) is not None:
        return files[name]
    with suppress(OSError, RuntimeError):  # a name too long for a file, or nobody's home folder
        if (path := Path(name_or_file).expanduser()).is_file():
            return path
    names = ", ".join(name for name in all_style_names() if name != AUTO_STYLE)
    if folded(name_or_file) == AUTO_STYLE:
        raise SidemanError(f"One style is needed here, not auto; give one of {names}.")
    raise SidemanError(f"There is no style {name_or_file!r}; give a style file or one of {names}.")


def load_style(name_or_file: str) -> "Style | Repertoire":
    """What an improviser plays from: one style or, for `auto`, all that it chooses between."""
    from sideman.models.melody.classifier import Classifier, Repertoire
    from sideman.models.melody.style import Style

    if folded(name_or_file) != AUTO_STYLE:
        return Style.load(find_style(name_or_file))
    classifier, shipped = Classifier.load(CLASSIFIER_FILE), _SHIPPED.by_name()
    return Repertoire(classifier, tuple(Style.load(shipped[name]) for name in classifier.names))


def free_style_name(wanted: str) -> str:
    """`wanted`, or if a style has that name, `wanted 2` and so on."""
    name, taken = tidy_name(wanted), all_style_names()
    numbered = (f"{name} {number}" if number > 1 else name for number in count(1))
    return next(own for own in numbered if match_name(own, taken) is None)


def new_style_file(name: str) -> Path:
    """Where to save a style so that it is found by this name, which no other may have."""
    if (taken := match_name(name, all_style_names())) is not None:
        raise SidemanError(f"There is already a style {taken!r}; choose another name.")
    return _own().new_file(name)


def _own() -> NamedFiles:
    return NamedFiles(home_folder() / "styles", _SHIPPED.suffix)
