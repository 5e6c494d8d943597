"""A topology and its shape, in the terminal and as a picture."""

from pathlib import Path

from sideman.models.rnn.topology import INPUT, OUTPUT, Topology, downstream
from sideman.tools.display.console import print_table
from sideman.tools.display.plots import picture
from sideman.tools.display.topology_shape import Shape

_BAR_WIDTH = 30
_END_COLOUR, _PATH_COLOUR, _MESH_COLOUR = "#d9d9d9", "#9ecae1", "#fdae6b"


def print_topology(topology: Topology, shape: Shape) -> None:
    late = _delayed_links(topology)
    print_table(
        f"{shape.hidden_nodes} hidden nodes and {shape.weights:,} weights (↺ is a frame late)",
        ["Layer", "Nodes", "Kind", "Reads"],
        [
            [INPUT, topology.inputs, "", ""],
            *(
                [
                    layer.name,
                    layer.size,
                    layer.kind,
                    ", ".join(
                        n.source + " ↺" * ((n.source, layer.name) in late) for n in layer.links
                    ),
                ]
                for layer in topology.layers
            ),
        ],
    )
    most = max(shape.paths.values(), default=1)
    print_table(
        "Paths from input to output" + ("" if shape.all_paths_counted else " (too many to count)"),
        ["Hidden layers", "Paths", ""],
        ([length, n, "█" * -(-n * _BAR_WIDTH // most)] for length, n in shape.paths.items()),
    )
    print_table(
        "Recurrent meshes (distances in links)" if shape.meshes else "No recurrent mesh",
        ["Layers", "Shortest loop", "From input", "To output"],
        ([" ".join(m.layers), m.shortest_loop, m.from_input, m.to_output] for m in shape.meshes),
    )


def draw_topology(topology: Topology, shape: Shape, title: str, path: Path) -> None:
    """Layers stand in columns by their distance from the input."""
    topology = topology.pruned()
    places, late = _places(topology), _delayed_links(topology)
    meshed = {name for mesh in shape.meshes for name in mesh.layers}
    kinds = {layer.name: layer.kind for layer in topology.layers[:-1]}
    width, height = (
        max(x for x, _ in places.values()) + 1,
        2 * max(y for _, y in places.values()) + 1,
    )
    with picture(path, (min(max(1.3 * width + 3, 9), 40), min(max(height + 1.5, 4), 40))) as figure:
        axes, bars = figure.subplots(1, 2, width_ratios=(max(1.3 * width, 6), 2.5))
        for name, size in topology.sizes.items():
            colour = _MESH_COLOUR if name in meshed else _PATH_COLOUR
            colour = colour if name in kinds else _END_COLOUR
            axes.scatter(*places[name], s=1700, color=colour, zorder=2)
            label = f"{name}{' ↺' * ((name, name) in late)}\n{size}\n{kinds.get(name, '')}".strip()
            axes.text(*places[name], label, ha="center", va="center", fontsize=8)
        for source, readers in topology.readers().items():
            for reader in (reader for reader in readers if reader != source):
                arrow = {
                    "arrowstyle": "-|>",
                    "connectionstyle": "arc3,rad=0.25",
                    "linestyle": "--" if (source, reader) in late else "-",
                    "color": "dimgrey",
                    "shrinkA": 21,
                    "shrinkB": 21,
                }
                axes.annotate("", places[reader], places[source], arrowprops=arrow, zorder=1)
        axes.set_title(f"{title}\nOrange: recurrent mesh. Dashed or ↺: a frame late.", fontsize=10)
        axes.set(xlim=(-0.5, width - 0.5), ylim=(-height / 2 - 0.3, height / 2 + 0.3))
        axes.set_axis_off()
        bars.bar(list(shape.paths), list(shape.paths.values()), color=_PATH_COLOUR)
        bars.set(xlabel="Hidden layers crossed", ylabel="Paths from input to output")
        bars.locator_params(integer=True, min_n_ticks=1)


def _places(topology: Topology) -> dict[str, tuple[float, float]]:
    distances = {INPUT: 0} | downstream(topology.readers(), INPUT)
    distances.setdefault(OUTPUT, 1)
    places: dict[str, tuple[float, float]] = {}
    for distance in set(distances.values()):
        column = [name for name in distances if distances[name] == distance]
        places |= {name: (distance, (len(column) - 1) / 2 - i) for i, name in enumerate(column)}
    return places


def _delayed_links(topology: Topology) -> set[tuple[str, str]]:
    order = {name: place for place, name in enumerate(topology.sizes)}
    return {
        (source, reader)
        for source, readers in topology.readers().items()
        for reader in readers
        if order[source] >= order[reader]
    }
