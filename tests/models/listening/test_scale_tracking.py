import math
from pathlib import Path

import numpy as np
import pytest

from sideman.models.listening.key.growing import grown
from sideman.models.listening.key.tracker import load_network
from sideman.models.listening.listener import KeyListener, track_key
from sideman.models.music.scales import Scale
from sideman.models.rnn.network import Network
from sideman.models.rnn.topology import Layer
from sideman.trained.key_network import key_network
from sideman.trained.time_network import time_network
from tests.music import cadence, play, together, tune

FIXTURES = Path(__file__).parents[2] / "fixtures"
LICK = "C5 Eb5:1/2 F5:1/2 Gb5:1/2 F5:1/2 Eb5 | C5 Bb4:1/2 G4:1/2 Bb4 C5 "
BOOGIE = "C2+G2:1/2 C2+G2:1/2 C2+A2:1/2 C2+A2:1/2 " * 2
MUSIC = {
    "D mixolydian": play("D3+F#4+A4+D5:4 C3+E4+G4+C5:4 G2+D4+G4+B4:4 D3+F#4+A4+D5:4 " * 5),
    "D dorian": play("D3+F4+A4+C5:2 D3+F4+A4+C5:2 G2+F4+B4+D5:2 G2+F4+B4+D5:2 " * 8),
    "C blues": together(
        play(LICK * 12),
        *(
            play(BOOGIE, start_s=2.0 * bar, semitones=step)
            for bar, step in enumerate((0, 0, 0, 0, 5, 5, 0, 0, 7, 5, 0, 0) * 2)
        ),
    ),
}
SET = together(MUSIC["D dorian"], cadence("Dm", 8, start_s=32))


def tracked(performance, network=None):
    return track_key(performance, network or key_network(), time_network())


def readings(performance):
    return tracked(performance).readings


def plain(readings):
    return [(one.time_s, one.scale, one.confidence) for one in readings]


@pytest.mark.parametrize("name", MUSIC)
def test_a_vamp_or_a_blues_holds_one_scale_from_its_ninth_bar(name):
    last = tracked(MUSIC[name]).stretches[-1]
    assert (str(last.scale), last.start_s < 16) == (name, True)


def test_a_change_of_scale_alone_is_news():
    later = [one for one in tracked(SET).stretches if one.end_s > 30]
    assert {str(one.key) for one in later} == {"D minor"}
    assert (later[0].scale.name, later[-1].scale.name) == ("dorian", "minor")


def test_scales_are_the_same_live_and_never_depend_on_what_follows():
    listener, live = KeyListener(key_network(), time_network()), []
    for time_s, *message in SET.messages().tolist():
        live += listener.hear(time_s, *message)
    live += listener.advance(math.inf)
    assert plain(live) == plain(readings(SET))
    other_ending = readings(together(MUSIC["D dorian"], cadence("F#", start_s=32)))
    before = [one for one in plain(live) if one[0] < 32]
    assert before == plain(other_ending)[: len(before)] != []


@pytest.mark.parametrize("name", MUSIC)
def test_transposing_moves_the_scale(name):
    moved = together(MUSIC[name])
    moved.notes["pitch"] += 5
    was = [(one.time_s, one.scale.transposed(5)) for one in readings(MUSIC[name])]
    assert [(one.time_s, one.scale) for one in readings(moved)] == was


@pytest.mark.parametrize("name", ["D dorian", "A minor blues"])
def test_a_scale_can_be_locked_or_set(name):
    listener, scale = KeyListener(key_network(), time_network()), Scale.parse(name)
    listener.lock(scale)
    listener.hear_all(cadence("Eb").messages(), 8)
    assert (listener.reading.scale, listener.reading.key) == (scale, scale.key)
    listener.unlock()
    listener.set_key(scale)
    listener.hear_all(play("A3 C4 D4 A3", start_s=8).messages(), 10)
    assert listener.reading.scale == scale
    listener.hear_all(cadence("F#", 6, start_s=10).messages())
    assert str(listener.reading.scale) == "F# major"


def test_a_phrase_after_an_answer_is_heard_in_its_own_key():
    listener, first = KeyListener(key_network(), time_network()), tune("Am", 2)
    listener.hear_all(first.messages(), 9)
    listener.keep_song(17)
    twinkle = play("G4 G4 D5 D5 E5 E5 D5:2 C5 C5 B4 B4 A4 A4 G4:2", start_s=17)
    listener.hear_all(twinkle.messages())
    assert str(listener.reading.scale) == "G major"


def test_a_lift_by_a_tone_is_followed_within_a_bar():
    loop = "C3+E4+G4+C5:4 G2+D4+G4+B4:4 A2+E4+A4+C5:4 F2+F4+A4+C5:4 " * 4
    first, second = tracked(together(play(loop), play(loop, start_s=32, semitones=2))).stretches
    assert (str(first.key), str(second.key)) == ("C major", "D major")
    assert second.start_s <= 34


def test_a_network_of_the_first_format_tracks_keys_with_their_own_scales():
    timeline = tracked(tune("F#m"), load_network(FIXTURES / "key-1.safetensors"))
    assert str(timeline.main_key) == "F# minor"
    assert {one.scale.name for one in timeline.readings} <= {"major", "minor"}


def test_a_network_of_the_second_format_tracks_scales():
    timeline = tracked(MUSIC["D dorian"], load_network(FIXTURES / "key-2.safetensors"))
    assert str(timeline.main_scale) == "D dorian"


def test_a_grown_network_says_what_it_said():
    first = Network.load(FIXTURES / "key-1.safetensors")
    inputs = np.random.default_rng(0).random((20, 64, 16))
    scores = grown(first, [Layer("new", 5, "gated", ("input", "new"))]).run(inputs)
    assert scores[:, :2] == pytest.approx(first.run(inputs), abs=1e-5)
    assert not scores[:, 2:].any()
