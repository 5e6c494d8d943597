"""Ways to continue an opening: the improviser's, and two baselines."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sideman.models.melody.classifier import Repertoire
from sideman.models.melody.improviser import Improviser
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.melodies import Tune
from sideman.models.melody.notation.quantising import STRAIGHT, find_swing, quantise
from sideman.models.melody.notation.staff import PHRASE_BARS, TICKS_PER_BEAT
from sideman.models.melody.style import Style
from sideman.models.music.performance import Notes, Performance
from sideman.realtime.engine import reply
from sideman.realtime.server.cue_networks import cue_networks
from sideman.tools.evaluation.style.exchanges import Opening, WrittenPhrase

_NGRAM_ORDER = 3
_NEAR_BEATS = 0.12  # a note so near a beat is heard as on it, and moves the listener's pulse


def told_answer(style: Style | Repertoire, opening: Opening, seed: int) -> WrittenPhrase:
    """With the true bars and key given."""
    answer = Improviser(style, seed).answer(opening.cue)
    return _on_true_grid(reply.timed_notes(answer, reply.after_cue(opening.cue, answer)), opening)


def heard_answer(style: Style | Repertoire, opening: Opening, seed: int) -> WrittenPhrase:
    """With nothing given but the notes."""
    cue = reply.as_cue(Performance(opening.cue.notes), cue_networks())
    answer = Improviser(style, seed).answer(cue)
    return _on_true_grid(reply.timed_notes(answer, reply.after_cue(cue, answer)), opening)


def _on_true_grid(notes: Notes, opening: Opening) -> WrittenPhrase:
    """From the true bar line that it starts nearest to, following a tempo that is a little off."""
    if not len(notes):
        return WrittenPhrase.of([], [])
    timeline, drift = opening.cue.timeline, 0.0
    beats = (notes["onset_s"] - timeline.origin_s) / timeline.period_s
    for note, beat in enumerate(beats.tolist()):
        error = round(beat + drift) - (beat + drift)
        drift += error if abs(error) < _NEAR_BEATS else 0.0
        beats[note] += drift
    is_compound = timeline.metre.is_compound
    ticks = quantise(beats, STRAIGHT if is_compound else find_swing(beats), is_compound)
    bars = (ticks[0] + opening.bar_ticks // 2) // opening.bar_ticks
    return WrittenPhrase.of(ticks - bars * opening.bar_ticks, notes["pitch"])


class NoteNgram:
    """Each note's pitch in its key and the span into it follow from the two notes before."""

    def __init__(self, tunes: Sequence[Tune]) -> None:
        self._sequels: dict[tuple[tuple[int, int], ...], list[tuple[int, int]]] = defaultdict(list)
        for tune in tunes:
            staff = tune.staff()
            tonic = max(int(staff[row.KEY, -1]), 0) % 12
            notes = _tokens(WrittenPhrase.of(staff[row.TICK], staff[row.PITCH] - tonic))
            for index, note in enumerate(notes):
                for length in range(min(_NGRAM_ORDER, index + 1)):
                    self._sequels[tuple(notes[index - length : index])].append(note)

    def continued(self, opening: Opening, rng: np.random.Generator) -> WrittenPhrase:
        """For four bars, from where the real continuation starts."""
        tonic = opening.cue.scale.tonic if opening.cue.scale else 0
        notes = _tokens(opening.asked._replace(pitches=opening.asked.pitches - tonic))
        end = PHRASE_BARS * opening.bar_ticks + min(opening.asked.ticks[0], 0)
        ticks, pitches = list[int](), list[int]()
        while True:
            contexts = (tuple(notes[len(notes) - n :]) for n in reversed(range(_NGRAM_ORDER)))
            sequels = self._sequels[next(one for one in contexts if one in self._sequels)]
            notes.append(sequels[rng.integers(len(sequels))])
            tick = ticks[-1] + notes[-1][1] if ticks else int(opening.real.ticks[0])
            if tick >= end:
                return WrittenPhrase.of(ticks, pitches)
            ticks.append(tick)
            pitches.append(notes[-1][0] + tonic)


def _tokens(phrase: WrittenPhrase) -> list[tuple[int, int]]:
    spans = np.diff(phrase.ticks, prepend=phrase.ticks[0] - TICKS_PER_BEAT).clip(1, None)
    return list(zip(phrase.pitches.tolist(), spans.tolist(), strict=True))
