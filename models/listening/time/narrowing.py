"""Narrowing the decoder's readings to what the player has set, or Sideman has played."""

import numpy as np

from sideman.models.listening.time import places
from sideman.models.listening.time.decoder import Decoder, Readings, begin
from sideman.models.music.timeline import Metre, Timeline

MOST_BAR_BEATS = 8

_ENTRY_ERROR_S = 0.04  # a player comes back in less exactly than they carry on
_HELD_PERIOD_ERROR = 0.015
_GUESSED_PERIOD_ERROR = 0.3
# How often the network, which knows no longer bar, would hear a bar line at each place in one.
_ACCENTS = {
    1: (1,),
    5: (1, 0.1, 0.3, 0.4, 0.1),
    6: (1, 0.1, 0.2, 0.8, 0.2, 0.1),
    7: (1, 0.1, 0.3, 0.3, 0.6, 0.1, 0.1),
    8: (1, 0.1, 0.3, 0.1, 0.9, 0.1, 0.3, 0.1),
}


def allow_bars(decoder: Decoder, bar_beats: int) -> None:
    """Count only bars of so many beats or, given 0, any that the network knows."""
    if not 0 <= bar_beats <= MOST_BAR_BEATS:
        raise ValueError(f"a bar has 1 to {MOST_BAR_BEATS} beats, not {bar_beats}")
    known = [(place, metre) for metre in places.METRES for place in range(metre.beats)]
    metres = (Metre(bar_beats), Metre(bar_beats, True)) if bar_beats else places.METRES
    counted = [(place, metre) for metre in metres for place in range(metre.beats)]
    for name in ("place", "bar_beats", "is_compound", "shares"):
        decoder[name] = 0
    for beat, (place, metre) in enumerate(counted):
        decoder["place"][beat], decoder["bar_beats"][beat] = place, metre.beats
        decoder["is_compound"][beat] = metre.is_compound
        if bar_beats:
            decoder["shares"][beat] = [_share(place, metre, *heard) for heard in known]
        else:
            decoder["shares"][beat, beat] = 1.0


def _share(place: int, metre: Metre, heard_place: int, heard: Metre) -> float:
    """How far a beat that the network hears speaks for one that the player has asked for."""
    if metre.is_compound != heard.is_compound:
        return 0.0
    if metre.beats in _ACCENTS:
        accents = np.array(_ACCENTS[metre.beats])
        return float(accents[(place - heard_place) % metre.beats] / accents.sum())
    if (metre.beats - heard.beats) % 2:  # three against two or four: only the beat is heard
        return 0.02
    common = min(metre.beats, heard.beats)
    return (place % common == heard_place % common) * common / metre.beats


def hold_to(
    decoder: Decoder,
    readings: Readings,
    timeline: Timeline,
    at_s: float,
    trust: float,
    is_told: bool,
) -> None:
    """Leave one reading, at the timeline's beat nearest `at_s`, with so much trust in its bar."""
    reading, metre = readings[0], timeline.metre
    error = _HELD_PERIOD_ERROR if decoder["count"] else _GUESSED_PERIOD_ERROR
    begin(decoder, reading, timeline.nearest_s(at_s), timeline.period_s, error)
    if not decoder["is_phase_fixed"]:
        reading["time_variance"] = _ENTRY_ERROR_S**2
    is_allowed = decoder["bar_beats"] > 0
    beats = (timeline.place(at_s) - 1) % np.maximum(decoder["bar_beats"], 1)
    is_placed = is_allowed & (decoder["place"] == beats)
    is_same = (decoder["bar_beats"] == metre.beats) & (decoder["is_compound"] == metre.is_compound)
    # A downbeat says nothing of the metre, which is still to be heard.
    odds = (
        is_placed * (1.0 if is_told else trust * is_same)
        + (not is_told) * (1 - trust) * is_allowed / 4
    )
    reading["odds"], reading["is_told"] = odds / odds.sum(), is_told
    decoder["count"], decoder["onset_s"] = 1, reading["time_s"]


def retime(decoder: Decoder, readings: Readings, timeline: Timeline) -> None:
    """Give every reading a fixed tempo, and the best alone a fixed beat if there is one."""
    if decoder["is_phase_fixed"]:
        best, decoder["count"] = readings[0], 1
        into_beat = best["tick"] / places.TICKS_PER_BEAT
        beat_s = timeline.nearest_s(best["time_s"] - into_beat * best["period_s"])
        best["time_s"], best["time_variance"] = beat_s + into_beat * timeline.period_s, 0.0
        best["score"] = 0.0
    beam = readings[: decoder["count"]]
    beam["period_s"], beam["period_variance"], beam["covariance"] = timeline.period_s, 0.0, 0.0
