"""What has been learned of the player: their latest notes, and edges that correct the style's."""

from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from sideman.models.hypernetwork.library import Library, reward
from sideman.models.hypernetwork.views import Examples
from sideman.models.melody.cue_reading import WrittenCue
from sideman.models.melody.features.candidates import PITCH, RHYTHM, Question
from sideman.models.melody.features.pitch_views import OPENING, OPENING_PITCHES
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.staff import SILENCE, SPANS, Staff
from sideman.models.melody.style import Style

_KEPT_PER_NOTE = 0.998  # of each weight, so that an evening's playing stays bounded and recent
_RIVALS_REACH = 5  # semitones beyond the phrase


@dataclass(frozen=True, eq=False)
class Adaptation:
    """Never changed, so that forgetting a phrase is only going back to the one before."""

    memory: Staff
    pitch: Library
    rhythm: Library

    @classmethod
    def unknown(cls) -> Self:
        libraries = (
            Library(question.views, question.player_genome) for question in (PITCH, RHYTHM)
        )
        return cls(SILENCE, *libraries)

    def after(self, heard: WrittenCue, style: Style) -> "Adaptation":
        notes = np.arange(heard.first, heard.staff.shape[1])
        pitches = np.arange(
            max(heard.lowest - _RIVALS_REACH, 0), min(heard.highest + _RIVALS_REACH, 127) + 1
        )
        # A motif is learned even where it is only an earlier bar over again.
        staff = heard.staff.copy()
        staff[row.LAG] = staff[row.BAR_LENGTH] = 0
        # The way into a phrase and the length of its last note belong to the turn-taking.
        pitch_examples = PITCH.examples(staff, notes[1:], pitches)
        pitch_examples.options[:, OPENING] = len(OPENING_PITCHES)
        rhythm_examples = RHYTHM.examples(staff, notes[:-1], SPANS)
        return Adaptation(
            heard.staff,
            _taught(self.pitch, PITCH, pitch_examples, style.pitch),
            _taught(self.rhythm, RHYTHM, rhythm_examples, style.rhythm),
        )


def _taught(library: Library, question: Question, examples: Examples, style: Library) -> Library:
    taught = copy(library)
    taught.weights = library.weights * np.float32(_KEPT_PER_NOTE ** len(examples.truths))
    rates = np.fromiter(question.player_genome.values(), np.float32)
    caution = np.ones_like(taught.weights)
    reward(taught.layout, taught.weights, caution, *examples, rates, style.scores(examples))
    return taught
