"""What the time network says of each onset: its place in a bar, and the length of a beat.

The bars of the six metres lie end to end, as 18 beats of 12 ticks. The network's first outputs
are a softmax over those ticks, so one of them names the metre, the beat and the part of the beat
together. The rest are a softmax over beat lengths.
"""

import numpy as np

from sideman.models.music.timeline import Metre

METRES = tuple(Metre(beats, is_compound) for is_compound in (False, True) for beats in (2, 3, 4))
BAR_BEATS = np.array([metre.beats for metre in METRES])
FIRST_BEATS = np.cumsum(BAR_BEATS) - BAR_BEATS  # of each metre's bar, among all the beats
BEATS = int(BAR_BEATS.sum())
TICKS_PER_BEAT = 12
TICKS = BEATS * TICKS_PER_BEAT

SHORTEST_PERIOD_S = 60 / 330
PERIODS_PER_OCTAVE = 16
PERIODS = 56  # so the slowest is about 30 beats a minute
LONGEST_PERIOD_S = SHORTEST_PERIOD_S * 2 ** ((PERIODS - 1) / PERIODS_PER_OCTAVE)

OUTPUTS = TICKS + PERIODS
