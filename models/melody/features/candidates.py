"""The two questions asked of each note: its pitch, and then its span.

A question's founders are the shapes that evolution starts from, each after the rate at which its
edges learn. The pitch founders were evolved too, on small sets cut from the training folders.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sideman.models.hypernetwork.library import read_genome
from sideman.models.hypernetwork.views import Examples, Genome, Integers, Values, Views
from sideman.models.melody.features import pitch_views, rhythm_views
from sideman.models.melody.features.pitch_features import see_pitches
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.staff import Staff


@dataclass(frozen=True, eq=False)
class Question:
    name: str
    views: Views
    answer_row: int  # of the staff
    see: Callable[[Staff, Integers, Integers, Values, Values], None]
    founders: Genome
    player_genome: Genome  # what is learned live: few shapes, which hold motifs

    def examples(self, staff: Staff, notes: Integers, candidates: Integers) -> Examples:
        """These columns of the staff, each as a choice between the sorted `candidates`."""
        contexts, options = self.views.blank(len(notes), len(candidates))
        self.see(staff, notes, candidates, contexts, options)
        return Examples(
            contexts, options, np.searchsorted(candidates, staff[self.answer_row, notes])
        )


_PITCH_FOUNDERS = """
0.09 agreement, beyond, contour, diatonic, echo, from-echo, height, interval, lately, parallel
0.09 parallel-step, preceded, sequence, solfa, step, step-used, heard pitch-run, mode diatonic
0.09 opening pitch-run, opening step-run, sequential sequence
0.08 contour followed, solfa-1 interval
0.07 from-2, length-1 step-run
0.06 chord, compass beyond, familiar echo, from-echo opening, interval-1 opening
0.05 class-used neighbours, since-long pitch-run, step-3 opening
0.04 degree, from-first, height-1 step, length-1 sequence, length-1 step
0.04 heard since-long from-echo pitch-run, solfa-1 solfa-2 solfa-3 solfa
0.03 neighbours, used, chord contour, chord solfa, heard sequence, interval parallel-step
0.03 length-1 chord, metre step, from-first sequence step, sequential opening step-run
0.03 step-1 step-2 step, contour-1 contour-2 contour-3 contour, step-1 step-2 step-3 step
0.02 degree-1 degree, density contour, echo pitch-run, followed neighbours, heard diatonic
0.02 metre lately, since-long contour, contour-1 contour from-2, interval-1 interval step-run
0.02 interval-1 pitch-run step, length-1 contour from-2, lengthening metre interval
0.02 sequential interval sequence, solfa-1 solfa-2 solfa, step-1 from-first step
0.02 contour-1 contour-2 lengthening contour, contour-1 length-1 lengthening contour
0.02 contour-1 lengthening sequential contour, lengthening interval neighbours preceded
0.02 lengthening step-1 neighbours step, mode solfa-2 solfa-4 solfa, solfa-1 step-1 step-2 step
0.01 from-centre, contour-1 lengthening interval, heard from-echo pitch-run
0.01 lengthening interval neighbours
0.06 restated, follows-phrase meets-phrase from-phrase, mirrors-phrase meets-phrase turn-phrase
0.05 progress turn from-phrase, follows-2bars meets-2bars from-2bars
0.05 mirrors-2bars meets-2bars turn-2bars, mirrors-bar meets-bar turn-bar
0.05 follows-8bars meets-8bars from-8bars, to-close from-goal, weight degree
0.03 follows-bar meets-bar from-bar, progress turn from-2bars, progress turn from-8bars
0.03 progress turn turn-phrase, progress turn-bar, progress turn-2bars, progress turn degree
0.03 weight step, weight weight-1 contour, progress height, progress contour, weight from-accent
0.03 follows-phrase progress turn from-phrase, follows-phrase to-close from-phrase
0.03 to-close goal from-goal, to-close contour from-goal, to-close turn from-phrase
0.02 weight solfa-1 solfa, time weight step-1 step, weight restated, progress turn pitch-run
0.03 diatonic turn-8bars, compass agreement turn-8bars, mirrors-2bars sequential agreement
0.03 length-1 agreement, heard agreement, mirrors-2bars from-8bars, from-phrase turn-8bars
0.03 sequential restated turn-phrase, density contour from-echo, lengthening weight preceded
0.03 follows-phrase length-1 meets-phrase from-phrase, interval-1 from-accent from-phrase
0.03 time agreement, lengthening weight-1 from-bar step, follows-bar sequence, weight step-run
0.2 relation meets-model from-model, relation meets-model turn-model
0.06 relation weight from-model, relation weight turn-model, relation follows-model from-model
0.06 relation to-close from-model, relation restated, relation pitch-run, relation from-phrase
0.06 relation mirrors-model turn-model
0.06 weight chord, quality over-root, change next-chord
0.03 quality weight over-root, chord-1 chord contour, change chord-1 chord
"""
_PLAYERS_PITCHES = """
0.04 solfa, step
0.3 solfa-1 interval, step-1 step
0.6 solfa-1 solfa-2 solfa, step-1 step-2 step
0.9 solfa-1 solfa-2 solfa-3 solfa
"""
_RHYTHM_FOUNDERS = """
0.09 span, landing, used, echo, motif, run, place span
0.05 span-1 span, density span, triplets landing, groove landing, familiar motif, span used
0.05 place span-1 span, span-1 span-2 span, since-long span, degree span, step span, chord span
0.03 place span-1 span-2 span, span-1 span-2 span-3 span, span-2 span-4 span, span-1 run
0.03 place density span, place since-long span, place step span, step step-1 span, echo motif
0.2 relation shares-model onsets-model
0.09 relation keeps-model onsets-model, relation to-close onsets-model, relation used
0.09 time lands crosses, to-close leaves, keeps-phrase shares-phrase onsets-phrase
0.05 keeps-2bars shares-2bars onsets-2bars, keeps-bar shares-bar onsets-bar, change
0.05 keeps-8bars shares-8bars onsets-8bars, time beat place span, from-goal leaves, chord change
0.03 progress turn onsets-phrase, progress onsets-2bars, progress onsets-bar, progress span
0.03 onsets-phrase onsets-2bars onsets-bar, to-close span, to-close onsets-phrase leaves
0.03 time place span-1 span, density lands crosses, used crosses, chord crosses, time span
"""
_PLAYERS_RHYTHMS = """
0.04 span
0.08 place span
0.16 place span-1 span, span-1 span-2 span
"""


def _question(
    name: str, views: Views, answer_row: int, see: Callable[..., None], *genomes: str
) -> Question:
    return Question(name, views, answer_row, see, *(read_genome(views, text) for text in genomes))


PITCH = _question(
    "pitch", pitch_views.VIEWS, row.PITCH, see_pitches, _PITCH_FOUNDERS, _PLAYERS_PITCHES
)
RHYTHM = _question(
    "rhythm",
    rhythm_views.VIEWS,
    row.SPAN,
    rhythm_views.see_rhythms,
    _RHYTHM_FOUNDERS,
    _PLAYERS_RHYTHMS,
)
