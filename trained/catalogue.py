"""Finding a style by its name or its file. Only `load_style` imports the kernels."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sideman.models.errors import SidemanError

if TYPE_CHECKING:
    from sideman.models.melody.classifier import Repertoire
    from sideman.models.melody.style import Style

DEFAULT_STYLE = "default"
AUTO_STYLE = "auto"  # whichever shipped style is nearest to what the player is playing

_STYLES = Path(__file__).with_name("styles")
CLASSIFIER_FILE = Path(__file__).with_name("classifier.safetensors")


def style_names() -> list[str]:
    """The shipped styles, the default first."""
    names = (path.stem for path in _STYLES.glob("*.safetensors"))
    return sorted(names, key=lambda name: (name != DEFAULT_STYLE, name))


def find_style(name_or_file: str) -> Path:
    """The file of a shipped style, named in any letter case, or of the user's own."""
    names = style_names()
    if (name := name_or_file.strip().lower()) in names:
        return _STYLES / f"{name}.safetensors"
    with suppress(OSError, RuntimeError):  # a name too long for a file, or nobody's home folder
        if (path := Path(name_or_file).expanduser()).is_file():
            return path
    if name == AUTO_STYLE:
        raise SidemanError(f"One style is needed here, not auto; give one of {', '.join(names)}.")
    raise SidemanError(
        f"There is no style {name_or_file!r}; give a style file or one of {', '.join(names)}."
    )


def load_style(name_or_file: str) -> "Style | Repertoire":
    """What an improviser plays from: one style or, for `auto`, all that it chooses between."""
    from sideman.models.melody.classifier import Classifier, Repertoire
    from sideman.models.melody.style import Style

    if name_or_file.strip().lower() != AUTO_STYLE:
        return Style.load(find_style(name_or_file))
    classifier = Classifier.load(CLASSIFIER_FILE)
    return Repertoire(classifier, tuple(Style.load(find_style(name)) for name in classifier.names))
