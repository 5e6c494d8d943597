"""What a style or preset may be called, and the name of the file that holds it.

A name is any line of text. In the file's name, whatever Windows, macOS or Linux would refuse or
misread is written as in a URL, so "Blues 12/8" is kept in `Blues 12%2F8.toml`.
"""

import re
import unicodedata
from urllib.parse import unquote

from sideman.models.errors import SidemanError

_LONGEST_FILE_NAME_BYTES = 255
_LONGEST_STEM_BYTES = _LONGEST_FILE_NAME_BYTES - len(".safetensors")
_ONE_LINE = re.compile(rf"[^\x00-\x1f\ud800-\udfff]{{1,{_LONGEST_FILE_NAME_BYTES}}}")
_PATH = re.compile(r"^(\.\.?|~|[a-z]:)?[/\\]|^\.\.?$|\.(safetensors|toml)$", re.IGNORECASE)
_UNSAFE = re.compile(
    r"""[<>:"/\\|?*]
    | %(?=[0-9a-f]{2})  # would be read back as another character
    | ^\.  # would be hidden
    | ^(?=(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[0-9¹²³])\ *(\.|$)).  # a device on Windows
    """,
    re.IGNORECASE | re.VERBOSE,
)


def name_fault(name: str) -> str | None:
    """Why nothing can be called this, if so."""
    if _PATH.search(name):
        return "a style or preset is picked by its name, not by a file's path"
    if not _ONE_LINE.fullmatch(name):
        return f"a name is one line of 1 to {_LONGEST_FILE_NAME_BYTES} characters"
    return None


def tidy_name(name: str) -> str:
    """The name under which something new is saved."""
    name = unicodedata.normalize("NFC", name).strip()
    if fault := name_fault(name):
        raise SidemanError(f"Cannot use the name {name!r}: {fault}.")
    if len(file_stem(name).encode()) > _LONGEST_STEM_BYTES:
        raise SidemanError(f"The name '{name[:20]}…' is too long for a file; choose a shorter one.")
    return name


def folded(name: str) -> str:
    """Names that differ only in letter case, outer spaces or how accents are coded are one name."""
    # Upper case first, since Windows compares in it, and so takes a dotless i for an i.
    return unicodedata.normalize("NFKD", name).upper().casefold().strip()


def file_stem(name: str) -> str:
    return _UNSAFE.sub(lambda unsafe: f"%{ord(unsafe[0]):02X}", name)


def name_of_stem(stem: str) -> str:
    """A file that was named by hand, such as `My%20set`, goes by the name that it has."""
    name = unquote(stem)
    return name if file_stem(name) == stem else stem
