"""Ways to continue a cue: the improviser's, and two baselines."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sideman.models.melody.improviser import Improviser
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.melodies import Tune
from sideman.models.melody.notation.quantising import STRAIGHT, find_swing, quantise
from sideman.models.melody.notation.staff import PHRASE_BARS, TICKS_PER_BEAT
from sideman.models.melody.style import Style
from sideman.models.music.performance import Notes, Performance
from sideman.realtime.config.settings import Settings
from sideman.realtime.engine import reply
from sideman.realtime.engine.opening import Models, Opening
from sideman.realtime.server.file_player import timed_messages
from sideman.realtime.server.model_store import ModelStore
from sideman.realtime.takes.replay import replay_messages
from sideman.tools.evaluation.style.exchanges import Exchange, WrittenPhrase
from sideman.trained.catalogue import DEFAULT_STYLE

_NGRAM_ORDER = 3
_NEAR_BEATS = 0.12  # a note so near a beat is heard as on it, and moves the listener's pulse


def told_answer(style: Style, exchange: Exchange, seed: int) -> WrittenPhrase:
    """With the true bars and key given."""
    answer = Improviser(style, seed).answer(exchange.cue)
    return _on_true_grid(reply.timed_notes(answer, reply.after_cue(exchange.cue, answer)), exchange)


def heard_answer(models: Models, exchange: Exchange, seed: int) -> WrittenPhrase:
    """As the engine plays it after the pause, with default settings and nothing given."""
    cue, settings = exchange.cue.notes, Settings()
    messages = timed_messages(Performance(cue).messages())
    start = Opening(seed, settings.controls)
    notes = replay_messages(messages, start, settings.input, models).answers.notes
    is_answer = (notes["part"] == 0) & (notes["onset_s"] > cue["onset_s"][-1])
    return _on_true_grid(notes[is_answer], exchange)


def models_playing(style: Style) -> Models:
    return replace(ModelStore(DEFAULT_STYLE).models({}), style=lambda _: style)


def _on_true_grid(notes: Notes, exchange: Exchange) -> WrittenPhrase:
    """From the true bar line that it starts nearest to, following a tempo that is a little off."""
    if not len(notes):
        return WrittenPhrase.of([], [])
    timeline, drift = exchange.cue.timeline, 0.0
    beats = (notes["onset_s"] - timeline.origin_s) / timeline.period_s
    for note, beat in enumerate(beats.tolist()):
        error = round(beat + drift) - (beat + drift)
        drift += error if abs(error) < _NEAR_BEATS else 0.0
        beats[note] += drift
    is_compound = timeline.metre.is_compound
    ticks = quantise(beats, STRAIGHT if is_compound else find_swing(beats), is_compound)
    bars = (ticks[0] + exchange.bar_ticks // 2) // exchange.bar_ticks
    return WrittenPhrase.of(ticks - bars * exchange.bar_ticks, notes["pitch"])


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

    def continued(self, exchange: Exchange, rng: np.random.Generator) -> WrittenPhrase:
        """For four bars, from where the real continuation starts."""
        tonic = exchange.cue.scale.tonic if exchange.cue.scale else 0
        notes = _tokens(exchange.asked._replace(pitches=exchange.asked.pitches - tonic))
        end = PHRASE_BARS * exchange.bar_ticks + min(exchange.asked.ticks[0], 0)
        ticks, pitches = list[int](), list[int]()
        while True:
            contexts = (tuple(notes[len(notes) - n :]) for n in reversed(range(_NGRAM_ORDER)))
            sequels = self._sequels[next(one for one in contexts if one in self._sequels)]
            notes.append(sequels[rng.integers(len(sequels))])
            tick = ticks[-1] + notes[-1][1] if ticks else int(exchange.real.ticks[0])
            if tick >= end:
                return WrittenPhrase.of(ticks, pitches)
            ticks.append(tick)
            pitches.append(notes[-1][0] + tonic)


def _tokens(phrase: WrittenPhrase) -> list[tuple[int, int]]:
    spans = np.diff(phrase.ticks, prepend=phrase.ticks[0] - TICKS_PER_BEAT).clip(1, None)
    return list(zip(phrase.pitches.tolist(), spans.tolist(), strict=True))
