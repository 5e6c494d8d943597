"""What every network's recipe holds. The defaults suit a small folder."""

from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, ClassVar

import msgspec

from sideman.models.errors import SidemanError
from sideman.models.files.model_file import Card, Kind
from sideman.models.rnn.evolution import Evolution, Gene
from sideman.models.rnn.genome import Decoder
from sideman.models.rnn.topology import MAX_WEIGHTS, Layer, Topology
from sideman.tools.training.fitting import TrainingSchedule

Share = Annotated[float, msgspec.Meta(gt=0)]


def check_named(named: Collection[str], given: Collection[str]) -> None:
    """Refuse a recipe that names a folder which was not given."""
    if strangers := sorted({*named} - {*given}):
        raise SidemanError(
            f"The recipe names {strangers[0]!r}, but the folders given are {', '.join(given)}."
        )


class NetworkRecipe(msgspec.Struct, frozen=True, kw_only=True):
    """Each kind of network sets the three class variables, and adds what it learns from."""

    kind: ClassVar[Kind]
    inputs: ClassVar[int]
    outputs: ClassVar[int]

    description: str = ""
    licence: str = ""
    credits: tuple[str, ...] = ()
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    validation_share: Annotated[float, msgspec.Meta(gt=0, le=0.5)] = 0.2
    shares: dict[str, Share] = {}  # how often each named folder is drawn from; 1 if not named

    # The search, as `Decoder` and `Evolution` describe it.
    nodes: Annotated[int, msgspec.Meta(ge=4, le=512)] = 64
    layers: Annotated[int, msgspec.Meta(ge=1, le=30)] = 3
    population: Annotated[int, msgspec.Meta(ge=2, le=10_000)] = 6
    generations: Annotated[int, msgspec.Meta(ge=0)] = 2
    mutation_rate: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.1
    founder: tuple[Gene, ...] = ()  # a genome to start from, instead of random ones
    most_weights: Annotated[int, msgspec.Meta(ge=1)] = MAX_WEIGHTS  # a larger topology is unfit
    finalists: Annotated[int, msgspec.Meta(ge=1)] = 1  # how many of the fittest meet in a run-off
    members: Annotated[int, msgspec.Meta(ge=1, le=8)] = 1  # trainings of the winner, averaged
    hand_built: tuple[Layer, ...] = ()  # if given, these layers are trained and there is no search

    # For each topology in the search, each finalist, the winner, and a network already trained.
    trial: TrainingSchedule = TrainingSchedule(steps=60, rate=0.03, batches=2)
    run_off: TrainingSchedule = TrainingSchedule(steps=300, rate=0.025, batches=2)
    final: TrainingSchedule = TrainingSchedule(steps=1000, rate=0.02, batches=2)
    tuning: TrainingSchedule = TrainingSchedule(steps=100, rate=0.001, batches=2)

    def __post_init__(self) -> None:
        self.hand_built_topology()
        self.evolution()

    def hand_built_topology(self) -> Topology | None:
        if not self.hand_built:
            return None
        topology = Topology(self.inputs, self.hand_built)
        if topology.outputs != self.outputs:
            raise ValueError(f"the last layer must have {self.outputs} nodes")
        return topology

    def decoder(self) -> Decoder:
        return Decoder(
            inputs=self.inputs,
            outputs=self.outputs,
            nodes=self.nodes,
            layers=self.layers,
            kinds=("plain", "leaky", "gated", "gated"),
            self_links=True,
            use_every_layer=True,
        )

    def evolution(self) -> Evolution:
        return Evolution(
            decoder=self.decoder(),
            population=self.population,
            generations=self.generations,
            mutation_rate=self.mutation_rate,
            seed=self.seed,
            distinct=True,
            founder=self.founder,
        )

    def card(
        self, name: str, corpora: Sequence[str], scores: Mapping[str, float], parent: Card | None
    ) -> Card:
        """Weights that start from a `parent` owe what it owes."""
        settings = msgspec.to_builtins(self)
        for own_field in ("description", "licence", "credits", "seed"):
            del settings[own_field]
        parent = parent or Card(kind=self.kind, name="")
        return Card(
            kind=self.kind,
            name=name,
            description=self.description,
            recipe=settings,
            seed=self.seed,
            corpora=[*parent.corpora, *corpora],
            credits=[*parent.credits, *self.credits],
            licence=self.licence or parent.licence,
            scores={measure: round(value, 4) for measure, value in scores.items()},
        )
