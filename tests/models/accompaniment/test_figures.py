from itertools import pairwise
from random import Random

import numpy as np
import pytest

from sideman.models.accompaniment.arranger import Arranger, Room
from sideman.models.accompaniment.figure_reading import picked_up
from sideman.models.accompaniment.figures import Motion
from sideman.models.accompaniment.textures import Textures
from sideman.models.errors import SidemanError
from sideman.models.files.model_file import write_model
from sideman.models.music.chord_symbols import read_symbol
from sideman.models.music.chords import PlannedChord
from sideman.models.music.scales import Scale
from sideman.models.music.timeline import Metre, PlannedNote
from sideman.tools.synthetic.comping import METRES
from sideman.trained.accompaniment import shipped_textures

C_MAJOR, COMMON_TIME = Scale(0, "major"), Metre()
STYLES = [
    "default",
    "pop",
    "songs",
    "lieder",
    "irish",
    "scottish",
    "american",
    "jazz",
    "blues",
    "waltz",
]


def written(bar, step_beats):
    """Steps of pitches joined by `+`, or `.` for a rest, four times over."""
    steps = enumerate(bar.split() * 4)
    return [
        PlannedNote(at * step_beats, (at + 0.9) * step_beats, int(pitch), 70)
        for at, step in steps
        if step != "."
        for pitch in step.split("+")
    ]


def played(figure, symbols, metre=COMMON_TIME, ceiling=72, swing=0.5):
    """For each bar, its chord and each part's notes."""
    arranger = Arranger(shipped_textures().walking, Random(0))
    chords = [read_symbol(symbol) for symbol in symbols.split()]
    room = Room(metre, C_MAJOR, 60, ceiling, swing)
    return [
        (chord, arranger.play(0, figure, chord, PlannedChord(metre.beats, following), room))
        for chord, following in pairwise([*chords, chords[0]])
    ]


@pytest.mark.parametrize(
    ("metre", "step_beats", "on_c", "symbol", "expected"),
    [
        ("4/4", 0.5, "48 55 52 55 48 55 52 55", "Dm", "50 57 53 57 50 57 53 57"),
        ("4/4", 0.5, "36 43 48 52 55 52 48 43", "Dm", "38 45 50 53 57 53 50 45"),
        ("6/8", 1 / 3, "48 52 55 60 55 52", "Bm", "47 50 54 59 54 50"),
        ("3/4", 1, "36 52+55+60 52+55+60", "Dm", "38 53+57+62 53+57+62"),
        ("4/4", 0.5, "36+43 36+43 36+45 36+45 " * 2, "D7", "38+45 38+45 38+47 38+47 " * 2),
        ("4/4", 0.5, "52+55+60 . . 52+55+60 . . . .", "F", "53+57+60 . . 53+57+60 . . . ."),
    ],
)
def test_a_figure_that_was_played_on_one_chord_fits_another(
    metre, step_beats, on_c, symbol, expected
):
    metre = Metre.parse(metre)
    figure = picked_up(written(on_c, step_beats), metre, 0.5)
    [(_, parts)] = played(figure, symbol, metre)
    got = sorted((round(note.onset_beats, 3), note.pitch) for own in parts.values() for note in own)
    wanted = [
        note for note in written(expected, step_beats) if note.onset_beats < metre.beats - 0.01
    ]
    assert got == [(round(note.onset_beats, 3), note.pitch) for note in wanted]


@pytest.mark.parametrize("style", STYLES)
def test_every_style_plays_well_in_every_metre(style):
    hand, rng = shipped_textures().hands[style], Random(style)
    for metre in (*METRES, Metre(5), Metre(1)):
        for tempo_bpm in (66, 110, 180):
            figure = hand.draw(metre, tempo_bpm, rng)
            for chord, parts in played(figure, "C Am7 F G7 C/E Bdim E7", metre, ceiling=64):
                notes = parts["bass"] + parts["chords"]
                assert (parts["bass"][0].onset_beats, parts["bass"][0].pitch % 12) == (
                    0,
                    chord.bass,
                )
                assert all(28 <= note.pitch < 64 for note in notes)
                assert all(
                    0 <= note.onset_beats < note.release_beats <= metre.beats for note in notes
                )
                if figure.motion != Motion.LINE:
                    assert {note.pitch % 12 for note in notes} <= set(chord.scale(C_MAJOR))
                assert not muddy(notes)


def muddy(notes):
    return [
        (low, high)
        for low in notes
        for high in notes
        if low.pitch < 46
        and 0 < high.pitch - low.pitch <= 4
        and max(low.onset_beats, high.onset_beats) < min(low.release_beats, high.release_beats)
    ]


def test_chords_lead_smoothly_from_one_to_the_next():
    figure = picked_up(written("36+55+60+64", 4), COMMON_TIME, 0.5)
    bars = played(figure, "C F G7 Am Dm G C")
    voicings = np.array([[note.pitch for note in parts["chords"]] for _, parts in bars])
    assert np.abs(np.diff(voicings, axis=0)).max() <= 4


def test_a_jazz_bass_walks_on_every_beat_and_arrives_by_a_step_or_a_fifth():
    figure = shipped_textures().hands["jazz"].draw(COMMON_TIME, 140, Random(1))
    bars = played(figure, "Dm7 G7 Cmaj7 A7 " * 4)
    line = np.array([[note.pitch for note in parts["bass"]] for _, parts in bars])
    assert line.shape == (16, 4)
    arrivals = np.abs(line[1:, 0] - line[:-1, 3])
    assert set(arrivals) <= {1, 2, 5, 7}
    assert np.mean(arrivals <= 2) > 0.4


def test_swing_is_read_out_of_a_figure_and_played_into_it():
    swung = [
        PlannedNote(beat + late, beat + late + 0.3, 48, 70)
        for beat in range(8)
        for late in (0, 0.66)
    ]
    figure = picked_up(swung, COMMON_TIME, 0.66)
    [(_, parts)] = played(figure, "C", swing=0.6)
    assert [note.onset_beats for note in parts["bass"][:4]] == pytest.approx([0, 0.6, 1, 1.6])


def test_textures_without_a_left_hand_are_refused_as_damaged(tmp_path):
    textures, path = shipped_textures(), tmp_path / "textures.safetensors"
    write_model(path, textures.card, textures.walking.to_arrays("walking"))
    with pytest.raises(SidemanError, match="damaged"):
        Textures.load(path)
