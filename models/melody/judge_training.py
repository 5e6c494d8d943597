"""Teaching a judge: real phrases are set beside what the style would have played in their place."""

from collections.abc import Callable

import numpy as np

from sideman.models.hypernetwork.evolution import LibraryEvolution, TrainingSet, evolve
from sideman.models.hypernetwork.library import Library
from sideman.models.hypernetwork.views import Examples, Floats, Integers
from sideman.models.melody import judge
from sideman.models.melody.adaptation import Adaptation
from sideman.models.melody.compose.breeding import Breeder, Libraries
from sideman.models.melody.compose.planning import outline_answer
from sideman.models.melody.cue_reading import Manner, WrittenCue, key_and_tones
from sideman.models.melody.forms import phrase_pairs
from sideman.models.melody.improviser import libraries_of
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.melodies import Songbook
from sideman.models.melody.notation.quantising import STRAIGHT
from sideman.models.melody.notation.staff import PHRASE_BARS, TICKS_PER_BEAT, Staff
from sideman.models.melody.style import Style
from sideman.models.melody.turn import AnswerControls, CuePhrase, Place
from sideman.models.music.keys import KEYS
from sideman.models.music.performance import NOTE
from sideman.models.music.scales import Scale
from sideman.models.music.timeline import Metre, Timeline

_MOST_PAIRS, _FEWEST_PAIRS = 5000, 200  # with fewer, a judge would learn little but luck
_RIVALS = 4  # for each real phrase


def train_judge(
    style: Style,
    songbook: Songbook,
    evolution: LibraryEvolution,
    rng: np.random.Generator,
    step: Callable[[], None],
) -> Library | None:
    """The style keeps the judge that it has, if any, where the tunes have too few phrases."""
    pairs = [pair for pair in phrase_pairs(songbook.staff) if songbook.staff[row.ANSWERS, pair[1]]]
    if len(pairs) < _FEWEST_PAIRS:
        for _ in range(evolution.steps):
            step()
        return style.judge
    pairs = [pairs[index] for index in np.sort(rng.permutation(len(pairs))[:_MOST_PAIRS])]
    libraries = libraries_of(style, Adaptation.unknown())
    measures = np.concatenate(
        [
            _contest(songbook.staff[:, start:after], middle - start, libraries, rng)
            for start, middle, after in pairs
        ]
    )
    is_real = (np.arange(len(measures)) % (1 + _RIVALS) == 0).astype(np.int64)

    def examples(phrases: Integers) -> Examples:
        return judge.judged(measures[phrases], is_real[phrases])

    works = np.repeat(songbook.works[[start for start, _, _ in pairs]], 1 + _RIVALS)
    return evolve(TrainingSet(judge.VIEWS, examples, works), judge.FOUNDERS, evolution, rng, step)


def _contest(pair: Staff, first: int, libraries: Libraries, rng: np.random.Generator) -> Floats:
    """The measures of the real answer from column `first` on, and then of its rivals."""
    pair = pair.copy()
    entry, code = int(pair[row.INTO_PHRASE, first]), int(pair[row.METRE, first])
    pair[row.TICK] += entry - pair[row.TICK, first]
    pair[row.HEARD], pair[[row.CHORD, row.SCALE]] = np.arange(pair.shape[1]), 0
    real = np.zeros((1, judge.MEASURES), np.float32)
    judge.measure(pair, first, pair.shape[1], real[0])

    scale, question = Scale.of(KEYS[int(pair[row.KEY, first])]), pair[:, :first]
    period_s = TICKS_PER_BEAT * np.ptp(pair[row.ONSET_S]) / max(np.ptp(pair[row.TICK]), 1)
    timeline = Timeline(0.0, max(float(period_s), 0.1), Metre(code // 2, bool(code % 2)))
    lowest, highest = int(question[row.PITCH].min()), int(question[row.PITCH].max())
    manner = Manner(timeline.period_s, STRAIGHT, 1.0, 0.0, 0.0, 0.0)
    heard = WrittenCue(question, 0, PHRASE_BARS, 0, lowest, highest, *key_and_tones(scale), manner)
    place = Place(bars=PHRASE_BARS, earliest_beat=entry / TICKS_PER_BEAT, at_once=True)
    cue, controls = CuePhrase(np.empty(0, NOTE), scale, timeline), AnswerControls()
    breeder = Breeder(outline_answer(cue, heard, controls, place), controls, libraries, rng)
    return np.concatenate([real, breeder.trials(_RIVALS)])
