"""A `labels.csv` as people and spreadsheets save it: which file is in which key, from when."""

import _csv
import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from sideman.models.errors import SidemanError
from sideman.models.files.storage import read_text
from sideman.models.music.keys import Key
from sideman.models.music.scales import Scale

MAX_LABELS_BYTES = 64 * 2**20

_SEPARATORS = ",;\t|"
_MOST_ROWS_ABOVE_HEADER = 50
_OTHER_HEADINGS = {
    "file": ("filename", "file_name", "path", "file_path", "midi", "midi_file"),
    "start_seconds": ("start", "start_s", "start_sec", "start_time", "time", "time_s", "seconds"),
    "tonic": ("root",),
    "mode": ("scale",),
    "group": ("work",),
}
_NO_VALUE = {"", "-", "–", "?", "na", "n/a", "#n/a", "nan", "none", "null", "unknown"}
_MODAL = re.compile(r"dorian|phrygian|lydian|locrian|blues|modal|atonal", re.IGNORECASE)
_NAMED_MODE = re.compile(r"(dorian|mixolydian|blues)\s*$", re.IGNORECASE)
_TIME = re.compile(r"(\d+:){0,2}(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d\d?)?", re.ASCII | re.IGNORECASE)
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Label:
    line: int
    file: str  # as it was written
    start_s: float
    key: Key | None  # None where the label is empty or modal
    scale: Scale | None  # None where it is not known, or is none that Sideman names
    columns: Mapping[str, str]  # the whole row, by headings such as `tune_type`


def read_labels(path: Path) -> Iterator[Label]:
    text = read_text(path, MAX_LABELS_BYTES)
    separator, header_line, header = _find_header(path, text)
    headings = _headings(header)
    rows = _rows(text, separator)
    try:
        for row in rows:
            cells = [cell.strip() for cell in row]
            is_remark = not any(cells[1:]) and "".join(cells)[:1] in ("", "#")
            if rows.line_num > header_line and not is_remark and row != header:
                if any(cells[len(headings) :]):
                    raise SidemanError(
                        f"it has more cells than the header; quote any that holds a {separator!r}."
                    )
                cells += [""] * (len(headings) - len(cells))
                yield _label(rows.line_num, dict(zip(headings, cells, strict=False)), separator)
    except csv.Error as error:
        raise mistake(path, rows.line_num, f"a quotation mark is unpaired ({error}).") from error
    except SidemanError as error:
        raise mistake(path, rows.line_num, str(error)) from error


def mistake(path: Path, line: int, cause: str) -> SidemanError:
    return SidemanError(f"{path}, line {line}: {cause}")


def _rows(text: str, separator: str) -> "_csv.Reader":
    # Unless strict, an unpaired quotation mark would swallow the rows below it.
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _find_header(path: Path, text: str) -> tuple[str, int, list[str]]:
    """The separator is the one that cuts some early row into headings for a file and a key."""
    for separator in _SEPARATORS:
        rows = _rows(text, separator)
        with suppress(csv.Error):
            for row in islice(rows, _MOST_ROWS_ABOVE_HEADER):
                headings = _headings(row)
                if "file" in headings and ("key" in headings or "tonic" in headings):
                    for heading in ("key", *_OTHER_HEADINGS):
                        if headings.count(heading) > 1:
                            raise mistake(path, rows.line_num, f"two columns are named {heading}.")
                    return separator, rows.line_num, row
    raise SidemanError(f"{path} needs a header row such as file,key or file,tonic,mode.")


def _headings(row: list[str]) -> list[str]:
    """`Start (seconds)`, `startSeconds` and `Time` all become `start_seconds`."""
    spaced = (re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell) for cell in row)
    headings = ["_".join(re.findall(r"[^\W_]+", cell.lower())) for cell in spaced]
    for usual, others in _OTHER_HEADINGS.items():
        if usual not in headings and (found := [one for one in others if one in headings]):
            headings[headings.index(found[0])] = usual
    return headings


def _label(line: int, columns: dict[str, str], separator: str) -> Label:
    if not columns["file"]:
        raise SidemanError("it names no file.")
    start, tonic, key, mode = (
        _plain(columns.get(heading, "")) for heading in ("start_seconds", "tonic", "key", "mode")
    )
    keys = {_key(name, mode, "mode" in columns) for name in (tonic, key) if name} or {None}
    if len(keys) > 1:
        raise SidemanError(f"its key {key!r} disagrees with its tonic and mode.")
    start_s, named = _seconds(start or "0", separator), keys.pop()
    scale = _scale_in(named, columns) if named else _modal_scale(key or tonic, mode)
    return Label(line, columns["file"], start_s, named, scale, columns)


def _scale_in(key: Key, columns: Mapping[str, str]) -> Scale | None:
    """The key's own, unless a column tells of scales. `tonality_type` is the Weimar database's."""
    written = _plain(columns.get("scale", columns.get("tonality_type", "functional")))
    if written.lower() == "functional":
        return Scale.of(key)
    for text in (f"{key.tonic_name} {written}", written) if written else ():
        try:
            scale = Scale.of(key, Scale.parse(text).name)
        except SidemanError:
            continue
        if scale.key != key:
            raise SidemanError(f"its scale {written!r} disagrees with its key, {key}.")
        return scale
    return None


def _modal_scale(name: str, mode: str) -> Scale | None:
    """None for a mode that Sideman does not name."""
    written = name if _MODAL.search(name) else f"{name} {mode}"
    return Scale.parse(written) if name and _NAMED_MODE.search(written) else None


def _plain(cell: str) -> str:
    """Without the full-width forms of East Asian keyboards; a word for nothing becomes empty."""
    return "" if cell.lower() in _NO_VALUE else unicodedata.normalize("NFKC", cell)


def _key(name: str, mode: str, has_mode_column: bool) -> Key | None:
    if _MODAL.search(f"{name} {mode}"):
        return None
    key = Key.parse(name)
    if name.rstrip(".").endswith("M") and not mode:  # a chord symbol, or `Am` put into capitals
        raise SidemanError(f"{name!r} may be major or minor; write its mode in full.")
    if "m" in name.lower():  # it has a mode of its own
        if mode and Key.parse(f"C {mode}").mode != key.mode:
            raise SidemanError(f"its key {name!r} disagrees with its mode {mode!r}.")
        return key
    # Some write `a` for A minor, and others for A major.
    if not mode and (has_mode_column or name[0].islower()):
        raise SidemanError(f"{name!r} needs a mode; add major or minor.")
    return Key.parse(f"{name} {mode}")


def _seconds(text: str, separator: str) -> float:
    """From `83.5`, `83,5` or `1:23.5`."""
    if not _TIME.fullmatch(text) or (separator == "," and _THOUSANDS.fullmatch(text)):
        raise SidemanError(f"the start {text!r} is unclear; write seconds like 1234.5 or 20:34.5.")
    parts = reversed(text.replace(",", ".").split(":"))
    return sum(float(part) * 60.0**place for place, part in enumerate(parts))
