from itertools import groupby
from typing import get_args

import numpy as np
import pytest

from sideman.models.errors import SidemanError
from sideman.models.music.keys import KEYS, Key
from sideman.models.music.scales import Scale
from sideman.tools.corpus.labelled import Labelled, one_after_another
from sideman.tools.synthetic.arranging import arrangements
from sideman.tools.synthetic.harmony import chord
from sideman.tools.synthetic.pieces import Idiom, generate
from sideman.tools.synthetic.variations import varied
from sideman.tools.training.key.dataset import gather
from sideman.tools.training.key.recipe import KeyRecipe
from tests.music import cadence, labelled_folder, together, tune


def share_in_key(piece):
    keys = piece.keys_at(piece.notes["onset_s"] + 0.1)
    return np.mean(
        [
            pitch % 12 in (*KEYS[key].scale, (KEYS[key].tonic - 1) % 12)
            for pitch, key in zip(piece.notes["pitch"], keys, strict=True)
        ]
    )


def in_one_key(performance, key):
    return Labelled.of(performance, [(0.0, Scale.parse(key))])


@pytest.mark.parametrize(
    ("numeral", "key", "tones", "bass"),
    [
        ("ii65", "C", (2, 5, 9, 0), 5),
        ("V7/V", "C", (2, 6, 9, 0), 2),
        ("viio7/ii", "C", (1, 4, 7, 10), 1),
        ("bVIM7", "Am", (5, 9, 0, 4), 5),
        ("iiø42", "Am", (11, 2, 5, 9), 9),
    ],
)
def test_roman_numerals(numeral, key, tones, bass):
    spelled = chord(numeral, Key.parse(key))
    assert (spelled.tones, spelled.bass) == (tones, bass)
    assert set(tones) <= set(spelled.scale)


@pytest.mark.parametrize("idiom", get_args(Idiom))
def test_generated_music_is_mostly_in_its_labelled_keys(idiom):
    pieces = list(generate(idiom, 25, seed=0))
    assert np.mean([share_in_key(piece) for piece in pieces]) > 0.75
    assert {piece.keys[0] for piece in pieces} == {0, 12}


def test_an_arrangement_keeps_the_harmony_and_keys():
    piece = one_after_another([in_one_key(cadence(key, 3), key) for key in ("E", "Gm")], [0, 0.1])
    for arranged in arrangements([piece], seed=0):
        assert [key for key, _ in groupby(arranged.keys)] == piece.keys.tolist()
        assert share_in_key(arranged) > 0.85


def test_variations_keep_notes_and_labels_in_step():
    piece, rng = (
        in_one_key(together(tune("D", times=3), cadence("D", 12, part=1)), "D"),
        np.random.default_rng(0),
    )
    versions = [varied(piece, rng) for _ in range(150)]
    assert min(map(share_in_key, versions)) > 0.9
    assert len({key for version in versions for key in version.keys}) > 4


def test_no_held_out_work_is_trained_on(tmp_path):
    material = gather([labelled_folder(tmp_path, 20)], KeyRecipe(practice=()))
    (taught,), (held_out,) = material.training, material.validation.values()
    keys = [[piece.keys[0] for piece in pieces] for pieces in (taught.pieces, held_out)]
    assert all(keys)
    assert len({*keys[0], *keys[1]}) == len(keys[0]) + len(keys[1]) == 20  # each work has its own


def test_a_share_for_a_folder_that_was_not_given_is_refused(tmp_path):
    with pytest.raises(SidemanError, match=r"'jaz'.* jazz"):
        gather([labelled_folder(tmp_path / "jazz", 2)], KeyRecipe(shares={"jaz": 2.0}))
