"""Cutting a cue from the opening of a tune, and what really came next."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sideman.models.hypernetwork.views import Integers
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.melodies import Tune
from sideman.models.melody.notation.staff import PHRASE_BARS, TICKS_PER_BEAT
from sideman.models.melody.turn import CuePhrase
from sideman.models.music.keys import KEYS
from sideman.models.music.scales import Scale

_UNEVENNESS_S = 0.012
_FEWEST_NOTES = 4  # in a cue, and in its continuation


class WrittenPhrase(NamedTuple):
    ticks: Integers  # from its first bar line, on the tune's true grid
    pitches: Integers

    @classmethod
    def of(cls, ticks: ArrayLike, pitches: ArrayLike) -> "WrittenPhrase":
        return cls(np.rint(np.asarray(ticks)).astype(np.int64), np.array(pitches, np.int64))


class Exchange(NamedTuple):
    """A tune's first four bars with their upbeat, and its next four."""

    cue: CuePhrase  # played a little unevenly, with the true timeline and key
    asked: WrittenPhrase
    real: WrittenPhrase
    work: str

    @property
    def bar_ticks(self) -> int:
        return self.cue.timeline.metre.beats * TICKS_PER_BEAT


def some_exchanges(tunes: Sequence[Tune], most: int, seed: int) -> list[Exchange]:
    rng = np.random.default_rng(seed)
    return list(islice(exchanges([tunes[at] for at in rng.permutation(len(tunes))], rng), most))


def exchanges(tunes: Sequence[Tune], rng: np.random.Generator) -> Iterator[Exchange]:
    """Of each tune that keeps one metre for eight bars, and has enough notes in them."""
    for tune in tunes:
        staff = tune.staff()
        bar, entry = int(staff[row.BAR_LENGTH, 0]), int(staff[row.INTO_PHRASE, 0])
        ticks = staff[row.TICK] - staff[row.TICK, 0] + entry
        length = PHRASE_BARS * bar
        middle, after = np.searchsorted(ticks, np.array([length, 2 * length]) + min(entry, 0))
        is_even = (staff[row.METRE, :after] == staff[row.METRE, 0]).all() and not (
            (staff[row.INTO_PHRASE, :after] - ticks[:after]) % bar
        ).any()
        if is_even and min(middle, after - middle) >= _FEWEST_NOTES:
            pitches = tune.line["pitch"]
            asked = WrittenPhrase.of(ticks[:middle], pitches[:middle])
            real = WrittenPhrase.of(ticks[middle:after] - length, pitches[middle:after])
            bar_line = (staff[row.TICK, 0] - entry) / TICKS_PER_BEAT
            yield Exchange(_played(tune, int(middle), bar_line, rng), asked, real, tune.work)


def _played(tune: Tune, count: int, bar_line: float, rng: np.random.Generator) -> CuePhrase:
    """The tune's first notes from a second in. The timeline's beat 0 is the answer's bar line."""
    notes, key = tune.line[:count].copy(), int(tune.keys[count])
    metre = tune.beat_map.timeline_at(notes["onset_s"][-1]).metre
    beats = PHRASE_BARS * metre.beats
    start_s, end_s = tune.beat_map.seconds_at([bar_line, bar_line + beats]).tolist()
    shift_s = 1 - notes["onset_s"][0]
    moves_s = shift_s + rng.normal(0, _UNEVENNESS_S, count)
    notes["onset_s"] += moves_s
    notes["release_s"] += moves_s
    notes["part"] = 0
    timeline = tune.beat_map.timeline_at(end_s)._replace(
        origin_s=end_s + shift_s, period_s=(end_s - start_s) / beats, metre=metre
    )
    notes = notes[np.argsort(notes["onset_s"], kind="stable")]
    return CuePhrase(notes, Scale.of(KEYS[key]) if key >= 0 else None, timeline)
