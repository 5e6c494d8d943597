"""The hand-built networks of the paper's Tables 2 and 3. Each is only a topology."""

from typing import NamedTuple

from sideman.models.rnn.topology import INPUT, OUTPUT, Layer, Link, Topology
from sideman.tools.papers.gendalc.songs import PITCH_CLASSES

_OWN_NODE = (0,)
_MAJOR_TRIAD, _MINOR_TRIAD = (0, 4, 7), (0, 3, 7)
_MAJOR_CHORDS_OF_KEY, _MINOR_CHORDS_OF_KEY = (0, 5, 7), (2, 4, 9)


class Rival(NamedTuple):
    title: str
    topology: Topology
    paper_error: float


def _back(source: str, shifts: tuple[int, ...]) -> Link:
    """The same connections, in the other direction."""
    return Link(source, tuple(-shift % PITCH_CLASSES for shift in shifts))


# Tillmann, Bharucha and Bigand: tones feed the chords that hold them, chords feed the keys that
# hold them, every connection runs both ways, and a chord's activation decays exponentially.
_TOROID = (
    Layer(
        "tones",
        PITCH_CLASSES,
        "logistic",
        (Link(INPUT, _OWN_NODE), _back("major", _MAJOR_TRIAD), _back("minor", _MINOR_TRIAD)),
    ),
    Layer(
        "major",
        PITCH_CLASSES,
        "leaky",
        (Link("tones", _MAJOR_TRIAD), _back("keys", _MAJOR_CHORDS_OF_KEY)),
    ),
    Layer(
        "minor",
        PITCH_CLASSES,
        "leaky",
        (Link("tones", _MINOR_TRIAD), _back("keys", _MINOR_CHORDS_OF_KEY)),
    ),
    Layer(
        "keys",
        PITCH_CLASSES,
        "logistic",
        (Link("major", _MAJOR_CHORDS_OF_KEY), Link("minor", _MINOR_CHORDS_OF_KEY)),
    ),
)
_TOROID_NAMES = tuple(layer.name for layer in _TOROID)


def recurrent(design: str, nodes: int, behind_toroid: bool = False) -> Topology:
    """One hidden layer, with the feedback that gives the design its name."""
    feedback: str | Link = "context"
    context: tuple[Layer, ...] = ()
    match design:
        case "fgs":
            feedback = Link("hidden", _OWN_NODE)
        case "narendra_parthasarathy":
            feedback = OUTPUT
        case "fully_connected":
            feedback = "hidden"
        case "elman":
            context = (Layer("context", nodes, "linear", (Link("hidden", _OWN_NODE),)),)
        case "jordan":
            context = (Layer("context", 1, "leaky", (OUTPUT,)),)
    front, heard = (_TOROID, _TOROID_NAMES) if behind_toroid else ((), (INPUT,))
    hidden = Layer("hidden", nodes, "logistic", (*heard, feedback))
    output = Layer(OUTPUT, 1, "linear", ("hidden",))
    return Topology(PITCH_CLASSES, (*front, *context, hidden, output))


# The paper's error for each design: alone, then behind the toroid with 27 and with 75 nodes.
_DESIGNS = {
    "fgs": ("FGS", 0.3070, {27: 0.2509, 75: 0.1889}),
    "narendra_parthasarathy": ("Narendra-Parthasarathy", 0.2512, {27: 0.3194, 75: 0.1953}),
    "elman": ("Elman", 0.3058, {27: 0.3284, 75: 0.3697}),
    "fully_connected": ("Fully connected", 0.2661, {27: 0.2499, 75: 0.2499}),
    "jordan": ("Jordan", 0.2465, {27: 0.3770, 75: 0.2503}),
}

RECURRENT_RIVALS = {
    design: Rival(title, recurrent(design, 75), error)
    for design, (title, error, _) in _DESIGNS.items()
}
TOROID_RIVALS = {
    f"toroid_{design}_{nodes}": Rival(
        f"Toroid + {title}, {nodes} nodes", recurrent(design, nodes, behind_toroid=True), error
    )
    for design, (title, _, errors) in _DESIGNS.items()
    for nodes, error in errors.items()
} | {
    "pure_toroid": Rival(
        "Pure toroid",
        Topology(PITCH_CLASSES, (*_TOROID, Layer(OUTPUT, 1, "linear", _TOROID_NAMES))),
        0.3689,
    )
}
RIVALS = RECURRENT_RIVALS | TOROID_RIVALS
