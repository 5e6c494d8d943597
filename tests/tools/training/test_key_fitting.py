from random import Random

import numpy as np
import pytest

from sideman.models.listening.key.outputs import CHORD_ROW, OUTPUTS, TRUST_ROW
from sideman.models.rnn.evolution import seeded_network
from sideman.models.rnn.topology import Layer
from sideman.tools.corpus.labelled import CHORD, UNKNOWN
from sideman.tools.synthetic.collages import Scraps
from sideman.tools.synthetic.phrases import traded
from sideman.tools.synthetic.pieces import generate
from sideman.tools.training.fitting import TrainingSchedule, fit, new_optimiser
from sideman.tools.training.key.fitting import KeyExamples
from sideman.tools.training.key.genome import Targets
from sideman.tools.training.key.recipe import KeyRecipe
from sideman.tools.training.key.windows import Source
from tests.tools.training.test_key_dataset import share_in_key

LOOPS = list(generate("loops", 40, seed=0))
SOURCES = [Source(list(generate("vamps", 3, seed=0)), 1.0)]


def test_the_last_frames_derivative_is_that_of_the_loss():
    """Earlier frames also act through the history, which is taken as given."""
    rng = np.random.default_rng(0)
    scores, nudge = rng.normal(0, 0.5, (2, 8, OUTPUTS, 48)).astype(np.float32)
    scores[:, TRUST_ROW:CHORD_ROW] = 0.5
    nudge[:-1], slopes = 0, np.empty_like(scores)

    def loss(scores):
        batches = KeyExamples(SOURCES, Targets()).batches(8, np.random.default_rng(1))
        return next(batches).loss(scores, slopes)

    measured = (loss(scores + 0.01 * nudge) - loss(scores - 0.01 * nudge)) / 0.02
    loss(scores)
    assert measured == pytest.approx((slopes * nudge).sum(), rel=0.01)


def test_genes_tune_a_rival_and_an_unheard_input_gains_no_weight():
    layers = (
        Layer("memory", 4, "gated", ("input",)),
        Layer("output", OUTPUTS, "linear", ("memory",)),
    )
    decoder = KeyRecipe(rival=layers).decoder()
    genome = np.full(decoder.gene_count, 0.99)
    genome[-1] = 0
    design = decoder.decode(genome)
    assert (design.layers, design.unheard) == (layers, tuple(range(48, 60)))
    examples, schedule = (
        KeyExamples(SOURCES, design.targets, design.unheard),
        TrainingSchedule(3, window_frames=16),
    )
    optimiser = new_optimiser(design.first_network(seeded_network(design, 0)), examples, schedule)
    fit(optimiser, examples, schedule, 0, range(3))
    inputs = np.random.default_rng(0).random((5, 64, 16))
    heard = optimiser.learner.network.run(inputs)
    inputs[:, 48:60] = 0
    assert (optimiser.learner.network.run(inputs) == heard).all()


def test_a_collage_plays_the_pieces_own_chords_with_other_notes():
    scraps, in_chord = Scraps(LOOPS), []
    for piece in generate("classical", 3, seed=0):
        collage = scraps.collage(piece.transposed(3), Random(0))
        chords = collage.labels_at(collage.notes["onset_s"] + 0.05)[:, CHORD]
        steps = (collage.notes["pitch"] - chords)[chords != UNKNOWN] % 12
        in_chord.append(np.isin(steps, (0, 3, 4, 7, 10)).mean())
        assert len(collage.notes) != len(piece.notes)
    assert min(in_chord) > 0.8


def test_traded_phrases_keep_their_labels_and_only_sometimes_their_key():
    rng = np.random.default_rng(0)
    sets = [traded(lambda: LOOPS[rng.integers(len(LOOPS))], rng) for _ in range(20)]
    assert np.mean([share_in_key(one) for one in sets]) > 0.9
    assert 3 < np.mean([np.count_nonzero(np.diff(one.keys)) for one in sets]) < 6
