"""Whole generated pieces: a progression, and hands to play it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from random import Random
from typing import Literal, get_args

import numpy as np

from sideman.models.music.chords import ChordChange
from sideman.models.music.keys import KEYS, Key
from sideman.models.music.performance import NOTE, Performance
from sideman.models.music.scales import Scale
from sideman.tools.corpus.labelled import Labelled
from sideman.tools.synthetic import progressions
from sideman.tools.synthetic.comping import MELODY_PART, TEXTURES, Hands, comping
from sideman.tools.synthetic.comping_figures import Texture
from sideman.tools.synthetic.harmony import Harmony, chord
from sideman.tools.synthetic.progressions import Form
from sideman.tools.synthetic.textures import (
    Hand,
    Played,
    accompaniment,
    in_octaves,
    line,
    next_in,
    ornamented,
)
from sideman.tools.synthetic.variations import pedalling

Idiom = Literal[
    "classical", "florid", "jazz", "loops", "exercises", "vamps", "blues", "lifts", "riffs"
]

_SCALES = {
    "major": [((0, 2, 4, 5, 7, 9, 11),) * 2],
    # Up and down: natural, harmonic and melodic.
    "minor": [
        ((0, 2, 3, 5, 7, 8, 10),) * 2,
        ((0, 2, 3, 5, 7, 8, 11),) * 2,
        ((0, 2, 3, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10)),
    ],
}
# Played from each degree in turn, in scale steps.
_FINGER_PATTERNS = ((0,), (0,), (0,), (0, 2), (0, 1, 2), (0, 1, 2, 0), (0, 2, 3, 4, 5, 4, 3, 2))


def generate(idiom: Idiom, count: int, seed: int) -> Iterator[Labelled]:
    rng = Random(f"{idiom} {seed}")
    write, minor_share = _WRITERS[idiom]
    return (write(KEYS[12 * (rng.random() < minor_share)], rng) for _ in range(count))


def keyboard_piece(chords: list[Harmony], beats: int, beat_s: float, rng: Random) -> Labelled:
    def hands() -> list[Hand]:
        upper = line(rng, rng.choice(("song", "song", "running", "triplets", "walking")), 74)
        lower = line(rng, rng.choice(("walking", "running", "song")), 52)
        left = accompaniment(rng)
        textures = (
            [upper, left],
            [upper, lower],
            [upper, lower, left],
            [left],
            [in_octaves(upper)],
        )
        return rng.choices((*textures, [upper]), (12, 4, 2, 2, 1, 1))[0]

    return _perform(chords, beats, beat_s, hands, rng)


def _classical(home: Key, rng: Random) -> Labelled:
    chords = progressions.classical(home, rng)
    return keyboard_piece(chords, rng.choice((1, 2, 2, 2, 3, 3, 4)), rng.uniform(0.33, 0.75), rng)


def _florid(home: Key, rng: Random) -> Labelled:
    """Classical harmony in fuller, ornamented textures, usually pedalled chord by chord."""

    def hands() -> list[Hand]:
        rhythm = rng.choice(("song", "song", "running", "running", "triplets", "walking"))
        tune = ornamented(line(rng, rhythm, rng.choice((55, 72, 76, 82))), rng)
        inner = [rng.choice((line(rng, "walking", 62), accompaniment(rng)))] * (rng.random() < 0.35)
        return [in_octaves(tune) if rng.random() < 0.15 else tune, accompaniment(rng), *inner]

    chords = progressions.classical(home, rng)
    beats, beat_s = rng.choice((1, 1, 2, 2, 3, 4)), rng.uniform(0.28, 0.75)
    piece = _perform(chords, beats, beat_s, hands, rng)
    if rng.random() < 0.4:
        return piece
    notes = piece.notes.copy()
    notes["part"] = 0
    pedals = pedalling(
        np.arange(len(chords), dtype=np.float64) * beats * beat_s, piece.performance.end_s, notes
    )
    return replace(piece, performance=Performance(notes, pedals))


def _jazz(home: Key, rng: Random) -> Labelled:
    has_left_hand, rhythm = rng.random() < 0.3, rng.choice(("bebop", "bebop", "song"))
    bluesy = rng.choice((0, 0, 0.1, 0.4))

    def hands() -> list[Hand]:
        return [line(rng, rhythm, 68, bluesy)] + [accompaniment(rng)] * has_left_hand

    return _perform(progressions.jazz(home, rng), 2, rng.uniform(0.24, 0.6), hands, rng)


def _loops(home: Key, rng: Random) -> Labelled:
    has_tune, bluesy = rng.random() < 0.4, rng.choice((0, 0, 0, 0.5))

    def hands() -> list[Hand]:
        return [accompaniment(rng)] + [line(rng, "song", 72, bluesy)] * has_tune

    beats = rng.choice((1, 2, 2, 3, 4, 4))
    return _perform(progressions.loops(home, rng), beats, rng.uniform(0.4, 0.8), hands, rng)


def _exercises(home: Key, rng: Random) -> Labelled:
    """Scales, arpeggios and finger patterns, up and down, in one hand or both."""
    tonic = chord("I" if home.mode == "major" else "i", home)
    pitches: list[int] = []
    for _ in range(rng.randint(2, 4)):
        up, down = rng.choice(_SCALES[home.mode]) if rng.random() < 0.7 else (tonic.tones,) * 2
        pattern, top = rng.choice(_FINGER_PATTERNS), len(up) * rng.choice((1, 1, 2, 2, 3))
        for scale, starts in ((up, range(top)), (down, range(top, 0, -1))):
            degrees = (start + step for start in starts for step in pattern[: len(scale)])
            pitches += [48 + 12 * (at // len(scale)) + scale[at % len(scale)] for at in degrees]
    octaves, per_beat = rng.choice(((0,), (0, -12))), rng.choice((1, 2, 2, 3, 4))

    def play(_chord: Harmony, _beats: int) -> Played:
        for step, pitch in enumerate([*pitches, 48]):
            yield from ((step / per_beat, 1 / per_beat, pitch + octave) for octave in octaves)

    return _perform([tonic], 1, rng.uniform(0.4, 0.8), lambda: [play], rng)


def _perform(
    chords: list[Harmony],
    beats: int,
    beat_s: float,
    new_hands: Callable[[], list[Hand]],
    rng: Random,
) -> Labelled:
    notes, keys, changes = [], [], []
    hands, start, next_texture = new_hands(), 0, 16 * beats
    is_plain = _is_plainly_major_or_minor(chords)
    for same, run in groupby(chords):
        keys.append((start * beat_s, Scale.of(same.key) if is_plain else same.key))
        changes.append(ChordChange(start * beat_s, same.chord))
        if start >= next_texture:
            hands, next_texture = new_hands(), start + rng.choice((8, 16, 32)) * beats
        held = beats * len(list(run))
        for part, hand in enumerate(hands):
            for onset, length, pitch in hand(same, held):
                onset_s = (start + onset) * beat_s
                notes.append((onset_s, onset_s + 0.95 * length * beat_s, pitch, 75, part))
        start += held
    played = Performance(np.array(sorted(notes), NOTE))
    return Labelled.of(played, keys, changes).with_beats(np.arange(0, played.end_s + 1, beat_s))


def _is_plainly_major_or_minor(chords: Sequence[Harmony]) -> bool:
    """Or else so many chords have a major key's flat seventh, or a minor key's raised sixth."""
    modal = sum((one.key.tonic + 9 + (one.key.mode == "major")) % 12 in one.tones for one in chords)
    return modal < 0.12 * len(chords)


def _vamp(home: Key, rng: Random) -> Labelled:
    return _comped(Scale.of(home, "dorian" if home.mode == "minor" else "mixolydian"), "vamp", rng)


def _blues(home: Key, rng: Random) -> Labelled:
    """Over a boogie, which has no third, minor licks still make a major blues."""
    is_boogie = home.mode == "major" and rng.random() < 0.4
    piece = _comped(Scale.of(home, "blues"), "blues", rng, "boogie" if is_boogie else None)
    notes = piece.notes.copy()
    if rng.random() < 0.4:  # many licks do without the flat fifth
        notes["pitch"] += (notes["part"] == MELODY_PART) & (notes["pitch"] % 12 == 6)
    return piece.with_notes(notes)


def _lifted(home: Key, rng: Random) -> Labelled:
    """A song that mostly goes up a step halfway."""
    form: Form = rng.choice(("loop", "loop", "loop", "two-five-one", "period"))
    return _comped(Scale.of(home), form, rng, lift=rng.choice((0, 0, 1, 2, 2, 2)))


def _comped(
    scale: Scale, form: Form, rng: Random, texture: Texture | None = None, lift: int = 0
) -> Labelled:
    made = comping(
        f"key {rng.random()}",
        texture=texture or rng.choice([one for one in TEXTURES if one != "boogie"]),
        form=form,
        scale=scale,
        hands=rng.choices(get_args(Hands), (12, 6, 2, 1))[0],
        bars=rng.choice((24, 36) if form == "blues" else (16, 24, 32)),
        lift=lift,
    )
    before_lift_s = made.scales[1].time_s if len(made.scales) > 1 else np.inf
    chords = [
        Harmony(one, (), scale.key) for at_s, one in made.chords if one and at_s < before_lift_s
    ]
    is_known = form in ("vamp", "blues") or _is_plainly_major_or_minor(chords)
    scales = [(time_s, one if is_known else one.key) for time_s, one in made.scales]
    return Labelled.of(made.performance, scales, made.chords).with_beats(made.beats.times_s)


def _riff(home: Key, rng: Random) -> Labelled:
    """Short pentatonic or blues phrases that set out from the tonic, or come back to it."""
    scale = Scale.of(home, "blues" if home.mode == "minor" and rng.random() < 0.4 else None)
    left_out = {"major": (5, 11), "minor": (2, 8), "blues": ()}[scale.name]
    pool = tuple(tone for tone in scale.pitch_classes if tone not in left_out)

    def phrase() -> list[tuple[float, int]]:
        pitch = 60 if rng.random() < 0.75 else rng.choice((55, 67, 72))
        notes = []
        for _ in range(rng.randint(4, 11)):
            notes.append((rng.choice((0.5, 0.5, 0.5, 1, 1, 1.5)), pitch))
            direction = 1 if rng.gauss(64, 5) > pitch else -1
            for _ in range(rng.choice((1, 1, 1, 1, 2, 0))):
                pitch = next_in(pool, pitch, direction)
        last = 12 * round(pitch / 12) if rng.random() < 0.75 else pitch
        return [*notes, (2 - sum(length for length, _ in notes) % 1, last)]

    phrases, beat_s = [phrase() for _ in range(rng.randint(1, 4))], rng.uniform(0.35, 0.75)
    lengths, pitches = np.array([note for one in rng.choices(phrases, k=8) for note in one]).T
    notes = np.zeros(len(pitches), NOTE)
    notes["onset_s"], notes["pitch"] = (np.cumsum(lengths) - lengths) * beat_s, pitches
    notes["release_s"], notes["velocity"] = notes["onset_s"] + 0.9 * lengths * beat_s, 80
    piece = Labelled.of(Performance(notes), [(0.0, scale)])
    return piece.with_beats(np.arange(lengths.sum() + 1) * beat_s)


_WRITERS: dict[Idiom, tuple[Callable[[Key, Random], Labelled], float]] = {
    "classical": (_classical, 0.42),
    "florid": (_florid, 0.45),
    "jazz": (_jazz, 0.2),
    "loops": (_loops, 0.42),
    "exercises": (_exercises, 0.45),
    "vamps": (_vamp, 0.5),
    "blues": (_blues, 0.25),
    "lifts": (_lifted, 0.3),
    "riffs": (_riff, 0.8),
}
