"""Teaching the harmoniser the chords that were written under melodies."""

from collections.abc import Iterable, Iterator
from random import Random

from sideman.models.accompaniment.harmoniser import (
    FOUNDERS,
    LATE_BEATS,
    VIEWS,
    Moment,
    candidate_index,
    expectation,
    moment_at,
    see,
)
from sideman.models.accompaniment.tune_memory import TuneMemory, beat_contents
from sideman.models.hypernetwork.evolution import LibraryEvolution
from sideman.models.hypernetwork.library import Library
from sideman.models.music.chords import Chord
from sideman.models.music.scales import Scale
from sideman.tools.training.accompaniment.arrangements import Arrangement
from sideman.tools.training.accompaniment.lessons import Lesson, learn

_WRONG_CHORD_SHARE, _WRONG_KEY_SHARE = 0.3, 0.15
_KEY_STRETCH_BEATS = 32
_MOST_BEATS = 200


def moments(piece: Arrangement) -> Iterator[tuple[int, Moment, TuneMemory]]:
    """Each beat from the melody's first, with no chord standing, and the tune before it."""
    melody, tune, after = piece.melody(), TuneMemory(), 0
    for beat, (time_s, place, metre) in enumerate(piece.beats):
        while after < len(melody) and melody[after].onset_beats < beat + LATE_BEATS:
            after += 1
        if not after:
            continue
        latest = melody[max(after - 12, 0) : after]
        tune.add_beat(beat_contents(latest, beat - 1))
        yield (
            beat,
            moment_at(beat, (place - 1) % metre.beats, metre, piece.scale_at(time_s), latest),
            tune,
        )


def train_harmoniser(
    pieces: Iterable[Arrangement], evolution: LibraryEvolution, seed: int
) -> Library:
    rng = Random(seed)
    lessons = (lesson for piece in pieces for lesson in _lessons(piece, rng))
    return learn(VIEWS, FOUNDERS, lessons, evolution, seed)


def _lessons(piece: Arrangement, rng: Random) -> Iterator[Lesson]:
    """On stage the chord that stands and the key are guesses, so here they are sometimes wrong."""
    written = piece.chords_by_beat
    used = [chord for chord in written if chord]
    standing: Chord | None = None
    stood, key_error = 0, None
    for count, (beat, moment, tune) in enumerate(moments(piece)):
        if count == _MOST_BEATS:
            return
        if count % _KEY_STRETCH_BEATS == 0:
            key_error = rng.choice((5, 7, 0)) if rng.random() < _WRONG_KEY_SHARE else None
        scale = _mistaken(moment.scale, key_error)
        chord = written[beat]
        if chord is not None and tune.rest_beats < 2 * moment.metre.beats:
            moment = moment._replace(scale=scale, chord=standing, chord_beats=stood)
            seen = see(moment, tune, expectation(moment, tune))
            yield Lesson(piece.work, *seen, candidate_index(chord, scale.tonic))
        is_new = beat == 0 or chord != written[beat - 1]
        stood = 1 if is_new else stood + 1
        if is_new or moment.strength < 2:
            standing = rng.choice(used) if used and rng.random() < _WRONG_CHORD_SHARE else chord


def _mistaken(scale: Scale, semitones: int | None) -> Scale:
    """A key a fourth or a fifth away or, for 0, the relative key."""
    if semitones != 0:
        return scale.transposed(semitones or 0)
    is_minor = scale.key.mode == "minor"
    return Scale(scale.tonic, "major" if is_minor else "minor").transposed(3 if is_minor else 9)
