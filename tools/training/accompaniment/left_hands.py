"""Teaching a left hand its figures, and the bass how to walk."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from random import Random

import numpy as np

from sideman.models.accompaniment import walking
from sideman.models.accompaniment.figure_reading import read_figures
from sideman.models.accompaniment.figures import Figure, Motion, Tone
from sideman.models.accompaniment.left_hand import MAX_BEATS, QUESTIONS, LeftHand, lessons
from sideman.models.hypernetwork.evolution import LibraryEvolution
from sideman.models.hypernetwork.library import Library
from sideman.models.music.timeline import Metre
from sideman.tools.corpus.folders import read_pieces
from sideman.tools.training.accompaniment.arrangements import Arrangement, read_arrangements
from sideman.tools.training.accompaniment.lessons import Lesson, learn
from sideman.trained.accompaniment import shipped_textures

_FOR_A_FEW_FILES = LibraryEvolution(generations=0, epochs=12, edges=4000)
_FEWEST_BARS = 3  # that make a left hand
_MOST_BARS = 6  # of one piece, so that a long one does not drown the rest


def habits(piece: Arrangement, rng: Random) -> list[tuple[Figure, Metre, float]]:
    """Some bars whose rhythm the next bar keeps, with their metre and tempo; fills are left out."""
    found = []
    for first, after, metre in piece.regular_stretches():
        if 2 <= metre.beats <= MAX_BEATS:
            notes = piece.left_hand(first, after)
            chords = piece.chords_by_beat[first:after] if piece.chords else ()
            figures = read_figures(notes, metre, piece.swing, chords)
            tempo_bpm = 60 / float(np.median(np.diff(piece.beats.times_s[first : after + 1])))
            found += [
                (one, metre, tempo_bpm) for one, later in pairwise(figures) if _is_habit(one, later)
            ]
    return rng.sample(found, min(len(found), _MOST_BARS))


def _is_habit(figure: Figure, later: Figure) -> bool:
    ticks, later_ticks = ([stroke.tick for stroke in one.strokes] for one in (figure, later))
    return ticks == later_ticks and ticks[0] == 0 and figure.strokes[0].tone == Tone.ROOT


def train_left_hand(
    pieces: Iterable[Arrangement],
    evolution: LibraryEvolution,
    seed: int,
    base: LeftHand | None = None,
    *,
    only_lines: bool = False,
) -> LeftHand | None:
    """None if the pieces have no left hand that keeps to a figure."""
    rng, asked = Random(seed), defaultdict(list)
    for piece in pieces:
        for habit in habits(piece, rng):
            if only_lines and habit[0].motion != Motion.LINE:
                continue
            for name, context, truth in lessons(*habit):
                contexts, options = np.array([context], np.uint8), QUESTIONS[name].options[None]
                asked[name].append(Lesson(piece.work, contexts, options, truth))
    if len(asked["character"]) < _FEWEST_BARS:
        return None
    return LeftHand(
        {
            name: learn(
                question.views,
                question.founders,
                asked[name],
                evolution,
                seed,
                base.libraries[name] if base else None,
            )
            for name, question in QUESTIONS.items()
        }
    )


def own_left_hand(folders: Sequence[Path], base_name: str, seed: int) -> LeftHand | None:
    """From a player's files, with a shipped style's to fill in the metres that they lack."""
    pieces = read_arrangements([piece for folder in folders for piece in read_pieces(folder)])
    return train_left_hand(pieces, _FOR_A_FEW_FILES, seed, shipped_textures().hand(base_name))


def train_walking(pieces: Sequence[Arrangement], evolution: LibraryEvolution, seed: int) -> Library:
    steps = (lesson for piece in pieces for lesson in _steps(piece))
    return learn(walking.VIEWS, walking.FOUNDERS, steps, evolution, seed)


def _steps(piece: Arrangement) -> Iterator[Lesson]:
    """Each note of the bass but those that open a chord or a bar, which are always roots."""
    line, chords, places = piece.bass_line, piece.chords_by_beat, piece.beats.places
    opens = [
        beat
        for beat in range(1, min(len(line), len(chords)))
        if places[beat] == 1 or chords[beat] != chords[beat - 1]
    ]
    for start, end in pairwise(opens):
        for beat in range(start + 1, end):
            before, last, pitch = line[beat - 2 : beat + 1]
            if (
                (chord := chords[beat])
                and before
                and last
                and pitch
                and 0 < abs(pitch - last) <= walking.WIDEST_STEP
            ):
                footing = walking.Footing(last, last - before, chord, chords[end], end - beat)
                yield Lesson(piece.work, *walking.see(footing), pitch - last + walking.WIDEST_STEP)
