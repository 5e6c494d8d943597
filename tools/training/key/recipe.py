"""Everything that decides how a key network is trained. The defaults suit a small folder."""

from typing import Annotated

import msgspec

from sideman.models.listening.key.frames import FRAME_SIZE
from sideman.models.listening.key.tracker import MODES
from sideman.tools.synthetic.pieces import Idiom
from sideman.tools.training.recipe import NetworkRecipe, Share


class Practice(msgspec.Struct, frozen=True):
    idiom: Idiom
    pieces: Annotated[int, msgspec.Meta(ge=1, le=100_000)]
    share: Share
    in_search: bool = True  # if not, only the winning topology learns from it


class KeyRecipe(NetworkRecipe, frozen=True, kw_only=True):
    kind = "key"
    inputs = FRAME_SIZE
    outputs = MODES

    # Folders whose harmony is also played in new textures, and how often each is drawn from.
    arrangements: dict[str, Share] = msgspec.field(default_factory=dict)
    practice: tuple[Practice, ...] = (
        Practice("classical", 100, 0.15),
        Practice("jazz", 100, 0.1),
        Practice("loops", 200, 0.2),
        Practice("exercises", 100, 0.05),
    )
