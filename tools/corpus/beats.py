"""Where a file's melody notes fall in the beat."""

import numpy as np

from sideman.models.listening.key.framing import Framer
from sideman.models.melody.notation.quantising import Beats
from sideman.models.music.performance import Notes, Performance

_ON_GRID_SHARE = 0.8
_GRID_TOLERANCE = 0.012  # in quarter notes: a tenth of the distance between the grid's lines
_ON_BEAT = 0.1  # of a beat
_SHORTEST_BEAT_S, _LONGEST_BEAT_S = 0.33, 1.0


def melody_beats(performance: Performance, line: Notes, quarters: Beats) -> Beats:
    """By the file's own quarter notes if the melody keeps to them, and otherwise by ear."""
    # A quantised recording may start anywhere, so its sixteenths may all be equally late.
    lateness = np.angle(np.exp(8j * np.pi * quarters).sum()) / (8 * np.pi)
    for moved in (quarters - lateness, quarters):
        off_grid = np.minimum(*(np.abs(moved - np.round(moved * n) / n) for n in (8, 6)))
        if np.mean(off_grid < _GRID_TOLERANCE) >= _ON_GRID_SHARE:
            return _written_beats(line, moved)
    return _heard_beats(performance, line)


def period_s(line: Notes, beats: Beats) -> float:
    """The length of a beat over the last few notes."""
    spans_s, spans = np.diff(line["onset_s"][-17:]), np.diff(beats[-17:])
    timed = (spans > 0) & (spans_s > 0)
    return float(np.median(spans_s[timed] / spans[timed])) if timed.any() else 0.5


def _written_beats(line: Notes, quarters: Beats) -> Beats:
    """Files give no reliable bar lines, so try plain and dotted beats from every upbeat."""
    quarter_s = period_s(line, quarters)
    octaves = np.clip(
        0,
        np.ceil(np.log2(_SHORTEST_BEAT_S / quarter_s)),
        np.floor(np.log2(_LONGEST_BEAT_S / quarter_s)),
    )
    plain = quarters / 2**octaves
    readings: list[Beats] = [
        (plain - upbeat) / beat for beat in (1, 1.5) for upbeat in np.arange(0, beat, 0.25)
    ]
    return min(readings, key=lambda beats: _awkwardness(beats) - 0.3 * _recurrence(line, beats))


def _awkwardness(beats: Beats) -> float:
    """Beats that pass under a syncopation, less a little for notes that start beats and last."""
    on_beat = np.abs(beats - np.round(beats))[:-1] < 0.02
    crosses_beat = np.floor(beats[1:] - 0.02) > np.floor(beats[:-1] + 0.02)
    covered = np.minimum(np.diff(beats), 1)[on_beat].sum()
    return float((np.sum(crosses_beat & ~on_beat) - 0.1 * covered) / (np.ptp(beats) + 1))


def _recurrence(line: Notes, beats: Beats) -> float:
    """The share of notes that return after four or eight beats. It tells a jig from a reel."""
    later = beats + np.array([[4], [8]])
    nearest = np.minimum(np.searchsorted(beats, later - 0.02), len(beats) - 1)
    return float(
        np.mean((np.abs(beats[nearest] - later) < 0.02) & (line["pitch"][nearest] == line["pitch"]))
    )


def _heard_beats(performance: Performance, line: Notes) -> Beats:
    """Pin the notes that the live pulse tracker hears on a beat, and space the rest by their times.

    The tracker may change its mind from one note to the next, which would bend the rhythm.
    """
    framer, messages = Framer(), performance.messages()
    onsets_s = line["onset_s"].tolist()
    heard = [0, *np.searchsorted(messages["time_s"], onsets_s, "right").tolist()]
    pins_s, pinned_beats = [onsets_s[0]], [0.0]
    for note, onset_s in enumerate(onsets_s):
        for _ in framer.hear(messages[heard[note] : heard[note + 1]], onset_s):
            pass
        pulse = framer.pulse
        place = (onset_s - pulse.beat_s) / pulse.period_s
        since = (onset_s - pins_s[-1]) / pulse.period_s
        if abs(place - round(place)) < _ON_BEAT and since > 1 - 2 * _ON_BEAT:
            pins_s.append(onset_s)
            pinned_beats.append(pinned_beats[-1] + round(since))
    since = max((onsets_s[-1] - pins_s[-1]) / framer.pulse.period_s, 0.0)
    pins_s.append(onsets_s[-1])
    pinned_beats.append(pinned_beats[-1] + since)
    return np.asarray(np.interp(onsets_s, pins_s, pinned_beats))
