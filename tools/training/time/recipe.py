"""Everything that decides how a time network is trained."""

from typing import Annotated

import msgspec

from sideman.models.listening.time.onsets import INPUTS
from sideman.models.listening.time.places import OUTPUTS
from sideman.tools.training.fitting import TrainingSchedule
from sideman.tools.training.recipe import NetworkRecipe, Share
from sideman.tools.training.time.examples import WayOfPlaying


def _schedule(steps: int, rate: float) -> TrainingSchedule:
    # With less decay for its rate, a long training makes the network chaotic.
    return TrainingSchedule(steps, rate, weight_decay=0.15, window_frames=64, batches=2)


class TimeRecipe(NetworkRecipe, frozen=True, kw_only=True):
    kind = "time"
    inputs = INPUTS
    outputs = OUTPUTS

    manners: dict[str, WayOfPlaying] = msgspec.field(default_factory=dict)  # by each folder's name
    comping_pieces: Annotated[int, msgspec.Meta(ge=0, le=100_000)] = 300  # generated
    comping_share: Share = 0.3

    trial: TrainingSchedule = _schedule(60, 0.015)
    run_off: TrainingSchedule = _schedule(300, 0.01)
    final: TrainingSchedule = _schedule(1500, 0.008)
    tuning: TrainingSchedule = _schedule(100, 0.0005)
