import numpy as np
import pytest

from sideman.models.music.scales import Scale
from sideman.tools.synthetic.comping import METRES, TEXTURES, comping


def test_a_seed_always_gives_the_same_piece():
    first, again, other = (comping(seed).performance.notes.tolist() for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("texture", TEXTURES)
def test_the_notes_agree_with_the_labels_in_every_metre(texture):
    for seed, metre in enumerate(METRES):
        piece = comping(seed, texture=texture, metre=metre, hands="left", unevenness_s=0, bars=12)
        notes = piece.performance.notes
        assert len(piece.bar_lines_s) == 13
        assert (notes["release_s"] > notes["onset_s"]).all()
        changes = np.searchsorted([c.time_s for c in piece.chords], notes["onset_s"], "right") - 1
        fits = [
            pitch % 12 in piece.chords[change].chord.pitch_classes
            for pitch, change in zip(notes["pitch"], changes, strict=True)
        ]
        assert np.mean(fits) > 0.55


def test_a_tune_has_its_upbeat_and_lies_above_the_left_hand():
    piece = comping(3, hands="both", upbeat_beats=1, metre=METRES[1])
    pitches = piece.performance.notes["pitch"]
    assert piece.beats.places[0] == 3
    assert piece.is_melody[0]
    assert pitches[piece.is_melody].mean() > pitches[~piece.is_melody].mean() + 7


def test_a_lift_moves_the_scale_and_the_chords_together():
    piece = comping(4, scale=Scale(2, "dorian"), loop_bars=4, bars=16, lift=2)
    lift_s, scale = piece.scales[1]
    assert (lift_s, scale) == (piece.bar_lines_s[8], Scale(4, "dorian"))
    standing = [chord for time_s, chord in piece.chords if time_s <= lift_s][-1]
    assert standing == piece.chords[0].chord.transposed(2)
