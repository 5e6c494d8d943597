"""The song's chords so far, a beat at a time, and the views by which the next is foretold.

The candidates are the 24 triads, numbered as keys are. For every distance back, the memory keeps
how well the song has been repeating at that distance; each distance then speaks for the chord
that stood there. Every view is relative, so a song is foretold alike in every key.
"""

from typing import Any, TypeAlias

import numpy as np

from sideman.models.hypernetwork.views import Values, Views, levels, octaves, odds_level
from sideman.models.jit import inlined, kernel
from sideman.models.listening.chords.frames import QUALITIES, chord_index
from sideman.models.music.chords import QUALITY_STEPS, Chord
from sideman.models.music.keys import KEYS

TRIADS = 24
UNHEARD = -1  # in place of a chord's code
BEATS_RECALLED = 640

_IS_MINOR = np.array([3 in steps for steps in QUALITY_STEPS.values()], np.int64)
_IS_SEVENTH = np.array([len(steps) > 3 for steps in QUALITY_STEPS.values()], np.int64)
# How well each triad, counted from the tonic of a major scale, belongs to that scale.
_BELONGING = np.zeros(TRIADS, np.float32)
_BELONGING[[0, 5, 7, 14, 16, 21, 4, 2]] = 1.2, 1, 1.1, 1, 0.9, 1.1, 0.4, 0.3
_BARS_AGO = (1, 2, 4, 8, 12, 16, 32)
_NAMES = [f"{key.tonic:+d}{'m' * (key.mode == 'minor')}" for key in KEYS]

VIEWS = Views()
_PLACE = VIEWS.context("place", ("bar line", "half bar", "last beat", "other"))
_QUALITY = VIEWS.context("quality", QUALITIES)
_INVERSION = VIEWS.context("inversion", ("root", "third", "fifth", "other"))
_HELD = VIEWS.context("held", levels(8))  # how long the chord has stood
_HELD_BEFORE = VIEWS.context("held-before", levels(8))
_LAST_MOVE = VIEWS.context("last-move", _NAMES)
_LAST_DEGREE = VIEWS.context("last-degree", _NAMES)
_EARLIER_DEGREE = VIEWS.context("earlier-degree", _NAMES)
_BAR = VIEWS.context("bar", range(8))  # counted from the first
_AGE = VIEWS.context("age", levels(6))  # of the song
_SEVENTHS = VIEWS.context("sevenths", levels(3))  # how many of its chords are
_BEST_RUN = VIEWS.context("best-run", levels(8))
_BEST_RECORD = VIEWS.context("best-record", levels(8))
_MOVE = VIEWS.option("move", _NAMES)  # from the chord that stands
_STAYS = VIEWS.option("stays", ("moves", "stays", "returns"))
_DEGREE = VIEWS.option("degree", _NAMES)  # in the scale that the chords fit best
_FROM_FIRST = VIEWS.option("from-first", _NAMES)
_USE = VIEWS.option("use", levels(8))  # its share of the song
_RUN = VIEWS.option("run", levels(9))  # the longest exact repeat that it would carry on
_RECORD = VIEWS.option("record", levels(8))  # the best that any such distance has done of late
_SHORT_VOTE = VIEWS.option("short-vote", levels(8))  # among repeats of the last bar
_RECENT_VOTE = VIEWS.option("recent-vote", levels(8))
_LONG_VOTE = VIEWS.option("long-vote", levels(8))
_SEQUENCE = VIEWS.option("sequence", levels(9))  # a repeat at another pitch
_NEAR_BARS = VIEWS.option("near-bars", range(16))  # a bit for each of 1, 2, 4 and 8 bars ago
_FAR_BARS = VIEWS.option("far-bars", range(8))  # and for 12, 16 and 32
_LOOP = VIEWS.option("loop", levels(9))  # a repeat that goes back to the song's first beat

FORM = np.dtype(
    [
        ("beats", "i8"),
        ("bars", "i8"),
        ("first", "i8"),  # triads: the first of the song, and the one before the present one
        ("earlier", "i8"),
        ("held", "i8"),  # in beats
        ("held_before", "i8"),
        ("sevenths", "f4"),
        ("use", "f4", TRIADS),
        ("scales", "f4", 12),
        ("latest", "i2", TRIADS),  # the code that each triad was last played as
        # Item n of each is for n + 1 beats back.
        ("codes", "i2", BEATS_RECALLED),
        ("triads", "i2", BEATS_RECALLED),
        ("places", "i2", BEATS_RECALLED),
        ("is_guess", "u1", BEATS_RECALLED),
        ("runs", "i2", BEATS_RECALLED),
        ("shifts", "i2", BEATS_RECALLED),
        ("shifted_runs", "i2", BEATS_RECALLED),
        ("recent", "f4", BEATS_RECALLED),  # the share of beats that have repeated, from 0 to 1
        ("record", "f4", BEATS_RECALLED),  # the same over a longer time
    ],
    align=True,
)
Form: TypeAlias = Any  # a FORM record


def chord_code(chord: Chord | None) -> int:
    return UNHEARD if chord is None else chord_index(chord) + 12 * len(QUALITIES) * chord.bass_step


def coded_chord(code: int) -> Chord:
    bass_step, quality = divmod(code // 12, len(QUALITIES))
    return Chord(code % 12, QUALITIES[quality], bass_step)


@kernel
def triad_of(code: int) -> Any:
    """Minor if the chord's third is, and otherwise major."""
    return code % 12 + 12 * _IS_MINOR[code // 12 % len(_IS_MINOR)]


@kernel
def add_beat(form: Form, place: int, code: int, is_guess: bool) -> None:
    triad, count = triad_of(code), min(form.beats, BEATS_RECALLED - 1)
    for back in range(count):
        is_same = form.triads[back] == triad
        if is_same or is_guess or not form.is_guess[back]:  # a bad guess does not spoil a repeat
            form.runs[back] = min(form.runs[back] + 1, 999) if is_same else 0
            form.recent[back] += np.float32(0.12) * (np.float32(is_same) - form.recent[back])
            form.record[back] += np.float32(0.025) * (np.float32(is_same) - form.record[back])
        shift = _move(form.triads[back] % 12, triad % 12)
        carries_on = shift == form.shifts[back] and form.triads[back] // 12 == triad // 12
        form.shifted_runs[back] = min(form.shifted_runs[back] + 1, 999) if carries_on else 0
        form.shifts[back] = shift
    form.recent[count], form.record[count] = 0.4, 0.4
    if form.beats == 0:
        form.first = form.earlier = triad
    elif triad != form.triads[0]:
        form.earlier, form.held_before, form.held = form.triads[0], form.held, 0
    for back in range(count, 0, -1):
        form.codes[back], form.triads[back] = form.codes[back - 1], form.triads[back - 1]
        form.places[back], form.is_guess[back] = form.places[back - 1], form.is_guess[back - 1]
    form.codes[0], form.triads[0], form.places[0], form.is_guess[0] = code, triad, place, is_guess
    form.bars += place == 1
    form.beats, form.held, form.latest[triad] = form.beats + 1, form.held + 1, code + 1
    is_seventh = _IS_SEVENTH[code // 12 % len(_IS_SEVENTH)]
    form.sevenths += (is_seventh - form.sevenths) / min(form.beats, 64)
    for other in range(TRIADS):
        form.use[other] = 0.99 * form.use[other] + (other == triad)
    for tonic in range(12):
        form.scales[tonic] = 0.98 * form.scales[tonic] + _BELONGING[_move(tonic, triad)]


@kernel
def see_beat(form: Form, place: int, bar_beats: int, context: Values, options: Values) -> None:
    """Fill the views of the coming beat. The form must hold at least one."""
    now, tonic, all_use = form.triads[0], form.first % 12, 1e-3
    for step in range(12):  # from the first chord, so that a tie falls alike in every key
        rival = (form.first + step) % 12
        tonic = rival if form.scales[rival] > form.scales[tonic] else tonic
    for triad in range(TRIADS):
        all_use += form.use[triad]
    options[:] = 0
    _hear_repeats(form, place, bar_beats, context, options)
    for triad in range(TRIADS):
        options[_MOVE, triad], options[_DEGREE, triad] = _move(now, triad), _move(tonic, triad)
        options[_FROM_FIRST, triad] = _move(form.first, triad)
        options[_STAYS, triad] = 1 if triad == now else 2 * (triad == form.earlier)
        options[_USE, triad] = odds_level(2 * form.use[triad], all_use, 7)
    for bit in range(len(_BARS_AGO)):
        back = _BARS_AGO[bit] * bar_beats - 1
        if back < min(form.beats, BEATS_RECALLED):
            options[_NEAR_BARS if bit < 4 else _FAR_BARS, form.triads[back]] += 1 << bit % 4
    bass_step, quality = divmod(form.codes[0] // 12, len(_IS_MINOR))
    is_half = 2 * (place - 1) == bar_beats
    context[_PLACE] = 0 if place == 1 else 1 if is_half else 2 if place == bar_beats else 3
    context[_QUALITY] = quality
    context[_INVERSION] = 1 if bass_step in (3, 4) else 2 if bass_step == 7 else 3 * (bass_step > 0)
    context[_HELD] = _length_level(form.held, bar_beats)
    context[_HELD_BEFORE] = _length_level(form.held_before, bar_beats)
    context[_LAST_MOVE] = _move(now, form.earlier)
    context[_LAST_DEGREE], context[_EARLIER_DEGREE] = _move(tonic, now), _move(tonic, form.earlier)
    context[_BAR] = (form.bars - (place != 1)) % 8
    context[_AGE] = min(octaves(1 + form.bars / 2), 5)
    context[_SEVENTHS] = (form.sevenths > 0.25) + (form.sevenths > 0.7)


@kernel
def _hear_repeats(form: Form, place: int, bar_beats: int, context: Values, options: Values) -> None:
    votes = np.zeros((3, TRIADS + 1), np.float32)  # short, recent and long; then their totals
    best_run = best_record = 0
    for back in range(min(form.beats, BEATS_RECALLED)):
        if form.places[back] != place and (back + 1) % bar_beats:
            continue
        triad, run = form.triads[back], form.runs[back]
        level = _run_level(run, bar_beats)
        record = min(int(max(form.record[back] - 0.3, 0) * 11), 6) + 1
        best_run, best_record = max(best_run, level), max(best_record, record)
        options[_RUN, triad] = max(options[_RUN, triad], 1 + level)
        options[_RECORD, triad] = max(options[_RECORD, triad], record)
        if back + 1 + run >= form.beats - bar_beats // 2:
            options[_LOOP, triad] = max(options[_LOOP, triad], 1 + level)
        if form.shifts[back]:
            moved = (triad + form.shifts[back]) % 12 + triad // 12 * 12
            level = _run_level(form.shifted_runs[back], bar_beats)
            options[_SEQUENCE, moved] = max(options[_SEQUENCE, moved], 1 + level)
        # Phrases come in fours, and players repeat what they played last.
        favour = (2 if (back + 1) % (4 * bar_beats) == 0 else 1) / (1 + back / 128)
        recent, steady = 1.0 * form.recent[back], 1.0 * form.record[back]
        shares = (1.0 * (run >= bar_beats), (recent * recent * steady) ** 4, (steady * steady) ** 6)
        for kind in range(3):
            votes[kind, triad] += favour * shares[kind]
            votes[kind, TRIADS] += favour * shares[kind]
    for kind in range(3):
        for triad in range(TRIADS):
            rest = votes[kind, TRIADS] - votes[kind, triad] + 1e-12
            options[_SHORT_VOTE + kind, triad] = odds_level(votes[kind, triad], rest, 7)
    context[_BEST_RUN], context[_BEST_RECORD] = best_run, best_record


@inlined
def _move(start: Any, triad: Any) -> Any:
    """A triad as it is numbered with another's root as C."""
    return (triad + 24 - start) % 12 + triad // 12 * 12


@inlined
def _run_level(beats: Any, bar_beats: int) -> Any:
    """0 for none, 1 for less than a bar, and then one more for each doubling."""
    return 0 if beats == 0 else 1 if beats < bar_beats else min(2 + octaves(beats / bar_beats), 7)


@inlined
def _length_level(beats: Any, bar_beats: int) -> Any:
    if beats < bar_beats:
        return min(beats, 3)
    return 4 if beats < 2 * bar_beats else min(3 + beats // bar_beats, 7)
