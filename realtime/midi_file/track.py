"""What is kept of a track, timed in ticks, and how much of it a file may hold."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sideman.models.music.midi import DAMPER, SOSTENUTO
from sideman.models.music.tempo_map import DEFAULT_PERIOD_S

# Ten hours at twenty notes a second is 720,000 notes, in about 10 MB with its pedalling.
MAX_FILE_BYTES = 32 * 2**20
MAX_TRACKS = 2_000
MAX_NOTES = 2_000_000
MAX_PEDAL_MOVES = 4_000_000
MAX_HOURS = 24

PEDALS = (DAMPER, SOSTENUTO)  # the controllers that are kept, unless others are asked for
BANK_SELECT = 0  # the controller for a bank's upper byte
END_OF_TRACK = b"\xff\x2f\x00"
TOP_BITS = bytes(byte >> 7 for byte in range(256))  # set on all but the last byte of a number

Columns: TypeAlias = NDArray[np.int64]  # one row for each field, so that they unpack by name


class UnreadableError(Exception):
    """Why a file is refused, as the end of a sentence that names the file."""


class Channel(NamedTuple):
    """One channel's share of a track."""

    number: int
    notes: Columns  # onsets, releases, pitches, velocities
    pedals: Columns  # ticks, controllers, values


class Track(NamedTuple):
    name: str
    channels: list[Channel]
    tempos: Columns  # ticks, microseconds a beat
    end_tick: int
    # These two are filled in only where they might put drums on an unusual channel.
    banks: Sequence[tuple[int, int, int]] = ()  # tick, channel and bank of each program change
    sysexes: Sequence[tuple[int, bytes]] = ()

    def starting_at(self, start: int) -> "Track":
        """The same track moved later, as a piece of its own that begins at the default tempo."""
        channels = [
            Channel(number, _later(notes, start, tick_rows=2), _later(pedals, start))
            for number, notes, pedals in self.channels
        ]
        tempos = np.hstack([[[0], [round(DEFAULT_PERIOD_S * 1e6)]], self.tempos])
        banks = [(start + tick, channel, bank) for tick, channel, bank in self.banks]
        sysexes = [(start + tick, sysex) for tick, sysex in self.sysexes]
        end_tick = start + self.end_tick
        return Track(self.name, channels, _later(tempos, start), end_tick, banks, sysexes)


def check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise UnreadableError(f"it is over the limit of {limit:,} {things}")


def _later(columns: Columns, ticks: int, tick_rows: int = 1) -> Columns:
    return np.vstack([columns[:tick_rows] + ticks, columns[tick_rows:]])
