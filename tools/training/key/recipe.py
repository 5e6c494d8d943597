"""Everything that decides how a key network is trained. The defaults suit a small folder."""

from typing import Annotated

import msgspec
from msgspec.structs import asdict, replace

from sideman.models.listening.key.frames import FRAME_SIZE
from sideman.models.listening.key.outputs import OUTPUTS
from sideman.models.rnn.topology import Layer, Topology
from sideman.tools.synthetic.pieces import Idiom
from sideman.tools.training.key.genome import KeyDecoder, Targets
from sideman.tools.training.recipe import NetworkRecipe, Share

PieceCount = Annotated[int, msgspec.Meta(ge=1, le=100_000)]


class Practice(msgspec.Struct, frozen=True):
    idiom: Idiom
    pieces: PieceCount
    share: Share
    in_search: bool = True  # if not, only the winning topology learns from it


class Collage(msgspec.Struct, frozen=True):
    harmony: tuple[str, ...]  # folders with chord labels, or idioms of the practice music
    scraps: tuple[str, ...]  # folders with chord labels
    pieces: PieceCount
    share: Share


class KeyRecipe(NetworkRecipe, frozen=True, kw_only=True):
    kind = "key"
    inputs = FRAME_SIZE
    outputs = OUTPUTS

    # Folders whose harmony is also played in new textures, and how often each is drawn from.
    arrangements: dict[str, Share] = msgspec.field(default_factory=dict)
    practice: tuple[Practice, ...] = (
        Practice("classical", 100, 0.15),
        Practice("jazz", 100, 0.1),
        Practice("loops", 200, 0.2),
        Practice("exercises", 100, 0.05),
        Practice("vamps", 60, 0.08),
        Practice("blues", 40, 0.05),
    )
    collages: tuple[Collage, ...] = ()
    targets: Targets = Targets()  # unless the search chooses them
    added: tuple[Layer, ...] = ()  # hidden layers that a network gains when it is adapted
    rival: tuple[Layer, ...] = ()  # if given, the search keeps these layers and tunes the rest

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rival and Topology(self.inputs, self.rival).outputs != self.outputs:
            raise ValueError(f"the last layer must have {self.outputs} nodes")

    def decoder(self) -> KeyDecoder:
        return replace(KeyDecoder(**asdict(super().decoder())), rival=self.rival)
