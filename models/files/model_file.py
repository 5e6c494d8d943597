"""Model files: safetensors arrays, with a JSON card in the header. Nothing is unpickled."""

import textwrap
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from sideman.models.errors import SidemanError
from sideman.models.files.storage import write_whole

MAX_MODEL_BYTES = 256 * 2**20

# An array of a type that numpy lacks raises TypeError or AttributeError.
_SIGNS_OF_DAMAGE = (
    SafetensorError,
    msgspec.DecodeError,
    ValueError,
    TypeError,
    AttributeError,
    RecursionError,
)

Kind = Literal[
    "key",
    "mode",  # the key paper's network, which tells only major from minor
    "style",
    "classifier",
    "time",
    "chords",
    "hands",
    "progressions",
    "textures",
    "harmoniser",
]
Arrays: TypeAlias = Mapping[str, NDArray[Any]]

# Each kind has formats of its own. Its reader opens every one from 1 up to the newest.
NEWEST_FORMAT: dict[str, int] = dict.fromkeys(get_args(Kind), 1) | {"key": 2, "style": 2}


class Card(msgspec.Struct, frozen=True, kw_only=True):
    """What a model is, and how to make it again."""

    kind: Kind
    name: str
    description: str = ""
    format_version: int = 1
    recipe: dict[str, Any] = {}
    seed: int = 0
    corpora: list[str] = []
    credits: list[str] = []
    licence: str = ""
    scores: dict[str, float] = {}


class _Version(msgspec.Struct):
    kind: str
    format_version: int


def write_model(path: Path, card: Card, arrays: Arrays) -> None:
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    # JSON has no NaN, and a card that held one could not be read back.
    scores = {name: float(score) for name, score in card.scores.items() if np.isfinite(score)}
    card = msgspec.structs.replace(card, scores=scores)
    header = {"card": msgspec.json.encode(card).decode(), "checksum": _checksum(arrays)}
    write_whole(path, save(arrays, header))


def read_card(path: Path) -> Card:
    with _opened(path) as file:
        return _card(path, file)


def read_model(path: Path, kind: Kind) -> tuple[Card, Arrays]:
    with _opened(path) as file:
        card = _card(path, file)
        if card.kind != kind:
            raise SidemanError(f"{path} is a {card.kind} model, but a {kind} model is needed.")
        arrays = file.get_tensors()
        if file.metadata().get("checksum") != _checksum(arrays):
            raise damaged(path, "its checksum is wrong")
        return card, arrays


def damaged(path: Path, cause: object) -> SidemanError:
    one_line = textwrap.shorten(str(cause), 200)  # it may quote the file
    return SidemanError(f"{path} is damaged or is not a Sideman model ({one_line}).")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        if path.is_dir():
            raise SidemanError(f"Cannot read the model {path}: it is a folder.")
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise SidemanError(f"{path} is over the {MAX_MODEL_BYTES >> 20} MB limit for a model.")
        with safe_open(path, framework="numpy") as file:
            yield file
    except OSError as error:
        raise SidemanError(f"Cannot read the model {path}: {error.strerror or error}.") from error
    except _SIGNS_OF_DAMAGE as error:
        raise damaged(path, error) from error


def _card(path: Path, file: Any) -> Card:
    text = (file.metadata() or {}).get("card")
    if text is None:
        raise damaged(path, "it has no card")
    version = msgspec.json.decode(text, type=_Version)
    if version.format_version > NEWEST_FORMAT.get(version.kind, 0):
        raise SidemanError(f"{path} was made by a newer Sideman; upgrade to open it.")
    return msgspec.json.decode(text, type=Card)


def _checksum(arrays: Arrays) -> str:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].tobytes(), checksum)
    return f"{checksum:08x}"
