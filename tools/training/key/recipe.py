"""Everything that decides how a key network is trained. The defaults suit a small folder."""

from typing import Annotated

import msgspec

from sideman.models.listening.key.frames import FRAME_SIZE
from sideman.models.listening.key.tracker import MODES
from sideman.models.rnn.evolution import Evolution
from sideman.models.rnn.genome import Decoder
from sideman.models.rnn.topology import Layer, Topology
from sideman.tools.synthetic.pieces import Idiom
from sideman.tools.training.key.fitting import TrainingSchedule

Share = Annotated[float, msgspec.Meta(gt=0)]


class Practice(msgspec.Struct, frozen=True):
    idiom: Idiom
    pieces: Annotated[int, msgspec.Meta(ge=1, le=100_000)]
    share: Share
    in_search: bool = True  # if not, only the winning topology learns from it


class KeyRecipe(msgspec.Struct, frozen=True, kw_only=True):
    description: str = ""
    licence: str = ""
    credits: tuple[str, ...] = ()
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    validation_share: Annotated[float, msgspec.Meta(gt=0, le=0.5)] = 0.2
    shares: dict[str, Share] = {}  # how often each named folder is drawn from; 1 if not named
    # Folders whose harmony is also played in new textures, and how often each is drawn from.
    arrangements: dict[str, Share] = {}
    practice: tuple[Practice, ...] = (
        Practice("classical", 100, 0.15),
        Practice("jazz", 100, 0.1),
        Practice("loops", 200, 0.2),
        Practice("exercises", 100, 0.05),
    )

    # The search, as `Decoder` and `Evolution` describe it.
    nodes: Annotated[int, msgspec.Meta(ge=4, le=512)] = 64
    layers: Annotated[int, msgspec.Meta(ge=1, le=30)] = 3
    population: Annotated[int, msgspec.Meta(ge=2, le=10_000)] = 6
    generations: Annotated[int, msgspec.Meta(ge=0)] = 2
    mutation_rate: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.1
    finalists: Annotated[int, msgspec.Meta(ge=1)] = 1  # how many of the fittest meet in a run-off
    members: Annotated[int, msgspec.Meta(ge=1, le=8)] = 1  # trainings of the winner, averaged
    hand_built: tuple[Layer, ...] = ()  # if given, these layers are trained and there is no search

    trial: TrainingSchedule = TrainingSchedule(
        steps=60, rate=0.03, batches=2
    )  # for each topology in the search
    run_off: TrainingSchedule = TrainingSchedule(
        steps=300, rate=0.025, batches=2
    )  # for each finalist
    final: TrainingSchedule = TrainingSchedule(steps=1000, rate=0.02, batches=2)  # for the winner
    tuning: TrainingSchedule = TrainingSchedule(
        steps=100, rate=0.001, batches=2
    )  # for a trained network

    def __post_init__(self) -> None:
        self.hand_built_topology()

    def hand_built_topology(self) -> Topology | None:
        if not self.hand_built:
            return None
        topology = Topology(FRAME_SIZE, self.hand_built)
        if topology.outputs != MODES:
            raise ValueError(f"the last layer must have {MODES} nodes")
        return topology

    def evolution(self) -> Evolution:
        decoder = Decoder(
            inputs=FRAME_SIZE,
            outputs=MODES,
            nodes=self.nodes,
            layers=self.layers,
            kinds=("plain", "leaky", "gated", "gated"),
            self_links=True,
            use_every_layer=True,
        )
        return Evolution(
            decoder=decoder,
            population=self.population,
            generations=self.generations,
            mutation_rate=self.mutation_rate,
            seed=self.seed,
            distinct=True,
        )
