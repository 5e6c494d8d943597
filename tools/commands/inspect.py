"""`sideman inspect`: a model's card, and what is inside it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from sideman.models.errors import SidemanError
from sideman.models.files.home import match_name
from sideman.tools.display.console import JsonFlag, print_json, print_table
from sideman.tools.display.plots import check_drawable
from sideman.trained.catalogue import AUTO_STYLE, CLASSIFIER_FILE, all_style_names, find_style

if TYPE_CHECKING:
    from sideman.models.files.model_file import Card

_NETWORK_KINDS = ("key", "mode", "time", "chords", "hands")


def inspect(
    model: Annotated[
        str,
        typer.Argument(metavar="MODEL", help="A model file, or a name such as `key` or `jazz`."),
    ],
    plot: Annotated[
        Path | None,
        typer.Option(metavar="PICTURE", help="Draw the topology or the strongest hyperedges."),
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Show a model's card, with a network's topology or a style's strongest hyperedges."""
    from sideman.models.files.model_file import read_card

    path = _find(model)
    card = read_card(path)
    if plot:
        check_drawable(plot, [path])
    if card.kind in _NETWORK_KINDS:
        _inspect_network(path, card, plot, json)
    elif card.kind == "style":
        _inspect_style(path, card, plot, json)
    elif plot:
        raise SidemanError(f"{path} is a {card.kind} model, which has no picture.")
    elif json:
        print_json({"card": card})
    else:
        _print_card(card)


def _find(model: str) -> Path:
    if Path(model).is_file():
        return Path(model)
    shipped = {path.stem: path for path in sorted(CLASSIFIER_FILE.parent.glob("*.safetensors"))}
    if name := match_name(model, shipped):
        return shipped[name]
    if match_name(model, all_style_names()):
        return find_style(model)
    names = ", ".join([*shipped, *(name for name in all_style_names() if name != AUTO_STYLE)])
    raise SidemanError(f"There is no model {model!r}; give a model file or one of {names}.")


def _inspect_network(path: Path, card: "Card", plot: Path | None, json: bool) -> None:
    from sideman.models.rnn.network import Network
    from sideman.tools.display.topology_drawing import draw_topology, print_topology
    from sideman.tools.display.topology_shape import shape_of

    topology = Network.load(path, card.kind).topology
    shape = shape_of(topology)
    if json:
        print_json({"card": card, "topology": topology, "shape": shape})
    else:
        _print_card(card)
        print_topology(topology, shape)
    if plot:
        draw_topology(topology, shape, card.name, plot)


def _inspect_style(path: Path, card: "Card", plot: Path | None, json: bool) -> None:
    from sideman.models.melody.style import Style
    from sideman.tools.display.edges import StrongestEdges

    edges = StrongestEdges.of(Style.load(path))
    if json:
        print_json({"card": card, "strongest_edges": edges})
    else:
        _print_card(card)
        edges.show()
    if plot:
        edges.draw(plot)


def _print_card(card: "Card") -> None:
    rows = (
        row for name, value in msgspec.structs.asdict(card).items() for row in _rows(name, value)
    )
    print_table("Card", ["Field", "Value"], rows)


def _rows(name: str, value: object) -> list[tuple[str, object]]:
    """A nested table's entries under dotted names, and a list's one under another."""
    if isinstance(value, dict):
        return [row for inner, item in value.items() for row in _rows(f"{name}.{inner}", item)]
    if isinstance(value, list):
        return [(name, "\n".join(map(str, value)))] if value else []
    return [(name, f"{value:.6g}" if isinstance(value, float) else value)] if value != "" else []
