import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sideman.models.listening.listener import KeyListener, track_key
from sideman.models.music.keys import KEYS, Key
from sideman.models.music.performance import MESSAGE
from sideman.models.music.scales import Scale
from sideman.trained.key_network import key_network
from sideman.trained.time_network import time_network
from tests.music import TUNE_COUNT, cadence, damper, play, together, tune

C_MAJOR, A_MINOR = Key.parse("C"), Key.parse("Am")
SONG = together(cadence("D"), tune("D", start_s=8), damper(1, 7), cadence("Fm", 4, start_s=24))


@pytest.fixture
def listener():
    return KeyListener(key_network(), time_network())


def timeline(*performances):
    return track_key(together(*performances), key_network(), time_network())


def keys_named(*performances):
    return [str(stretch.key) for stretch in timeline(*performances).stretches]


def plain(readings):
    return [(one.time_s, one.scale, one.confidence, *one.probabilities) for one in readings]


def heard(messages):
    return plain(
        KeyListener(key_network(), time_network()).hear_all(np.array(sorted(messages), MESSAGE))
    )


@pytest.mark.parametrize("key", ["C major", "F# minor"])
def test_names_tunes_and_cadences(key):
    for music in (cadence(key), *(tune(key, number) for number in range(TUNE_COUNT))):
        assert str(timeline(music).main_key) == key


@pytest.mark.parametrize(
    ("key", "music"),
    [
        ("C major", "C4 D4 E4 F4 G4 A4 B4 C5 B4 A4 G4 F4 E4 D4 C4"),
        ("A minor", "A3 B3 C4 D4 E4 F4 G#4 A4 G#4 F4 E4 D4 C4 B3 A3"),
        ("C major", "D3+F4+A4+C5:2 G2+F4+B4+D5:2 C3+E4+G4+B4:4 " * 3),
        ("C major", "C3+E4+G4+C5:4 G2+D4+G4+B4:4 A2+E4+A4+C5:4 F2+F4+A4+C5:4 " * 2),
    ],
)
def test_names_scales_and_chord_patterns(key, music):
    assert str(timeline(play(music)).main_key) == key


def test_streaming_and_batch_agree(listener):
    song = together(SONG, cadence("A", 4, start_s=SONG.end_s + 1))
    streamed = []
    for time_s, *message in song.messages().tolist():
        while listener.wake_s < time_s:
            streamed += listener.advance(listener.wake_s)
        streamed += listener.hear(time_s, *message)
    streamed += listener.advance(math.inf)
    assert len(streamed) > 10
    assert plain(streamed) == plain(timeline(song).readings)


@pytest.mark.parametrize("cut_s", [3.1, 12.0, 25.7])
def test_later_input_never_changes_earlier_output(cut_s):
    before = [message for message in SONG.messages().tolist() if message[0] < cut_s]
    other_ending = cadence("B", start_s=cut_s).messages().tolist()
    earlier = [reading for reading in heard(before + other_ending) if reading[0] < cut_s]
    assert earlier
    assert earlier == [one for one in plain(timeline(SONG).readings) if one[0] < cut_s]


@pytest.mark.parametrize("semitones", [-7, 1, 6])
def test_transposing_changes_only_the_keys(semitones):
    moved = together(SONG)
    moved.notes["pitch"] += semitones
    for was, now in zip(timeline(SONG).readings, timeline(moved).readings, strict=True):
        assert (now.time_s, now.key) == (was.time_s, was.key.transposed(semitones))
        assert now.confidence == pytest.approx(was.confidence, abs=1e-12)


def test_secondary_dominants_do_not_flip_the_key():
    chain = "C3+E4+G4:2 A2+E4+G4+C#5:2 D3+F4+A4+D5:2 D3+F#4+A4+C5:2 G2+G4+B4+D5:2 G2+F4+B4:2"
    assert keys_named(cadence(), play(chain, start_s=8), cadence(start_s=14)) == ["C major"]


@pytest.mark.parametrize("key", ["G major", "A minor", "Eb major", "C minor"])
def test_a_modulation_is_followed_within_a_few_cadences(key):
    first, *passing, last = timeline(cadence(times=4), cadence(key, 6, start_s=16)).stretches
    assert (str(first.key), str(last.key)) == ("C major", key)
    assert 16 < first.end_s <= last.start_s < 26
    assert len({stretch.key for stretch in passing} - {last.key}) <= 1
    assert sum(stretch.end_s - stretch.start_s for stretch in passing) < 3


def test_one_note_or_one_tone_is_no_key():
    assert keys_named(play("C4:4")) == keys_named(play("C4 C5 C3 C4")) == []


def test_a_long_silence_starts_a_new_song():
    fresh = timeline(tune("F#m", start_s=40)).readings
    later = [
        one for one in timeline(cadence(), tune("F#m", start_s=40)).readings if one.time_s > 40
    ]
    assert later[0].key is None
    assert plain(later[1:]) == plain(fresh)


def test_waiting_for_an_answer_is_not_a_long_silence(listener):
    listener.hear_all(cadence().messages(), 10)
    listener.keep_song(39)
    readings = listener.hear_all(play("E4", start_s=40).messages())
    assert {reading.key for reading in readings} == {C_MAJOR}


def test_a_reading_ranks_its_alternatives():
    reading = timeline(tune("Am")).readings[-1]
    odds = [probability for _, probability in reading.alternatives]
    assert odds == sorted(reading.probabilities, reverse=True)[1:4]
    assert reading.confidence == reading.probabilities[A_MINOR.index]
    assert reading.major_probability < 0.5


def test_a_lock_holds_until_undone(listener):
    listener.hear_all(cadence().messages(), 8)
    listener.lock()
    assert listener.hear_all(cadence("Ebm", 6, start_s=8).messages()) == []
    reading = listener.reading
    assert (reading.key, reading.locked, reading.major_probability) == (C_MAJOR, True, 1.0)
    listener.unlock()
    assert (str(listener.reading.key), listener.reading.locked) == ("Eb minor", False)


def test_a_set_key_settles_doubt_but_yields_to_another_key(listener):
    listener.set_key(Scale.of(A_MINOR))
    listener.hear_all(play("C4 D4 E4 G4 E4 D4 C4 A3").messages(), 4)
    assert listener.reading.key == A_MINOR
    listener.hear_all(cadence("F#", 6, start_s=4).messages())
    assert str(listener.reading.key) == "F# major"


def test_new_song_forgets_key_and_lock(listener):
    listener.hear_all(cadence().messages(), 8)
    listener.lock()
    listener.new_song()
    assert (listener.reading.key, listener.reading.locked) == (None, False)
    assert listener.hear_all(cadence("Ebm", start_s=8).messages())[0].key == Key.parse("Ebm")


def test_either_kind_of_release_is_the_same_evidence():
    messages = tune().messages().tolist()
    as_note_ons = [(time_s, 0x90, pitch, velocity) for time_s, _, pitch, velocity in messages]
    assert heard(as_note_ons) == heard(messages) != []


def test_drums_and_expression_are_no_evidence():
    drums = [(0.25 * eighth, 0x99, 42 + eighth % 5, 100) for eighth in range(64)]
    wall = [(0.01 * n, status, 1, 64) for n in range(999) for status in (0xA0, 0xB0, 0xD0, 0xE0)]
    messages = tune().messages().tolist()
    assert heard(messages + drums + wall) == heard(messages)
    assert heard(drums) == []


@pytest.mark.parametrize("music", [tune("Eb"), cadence("Gm")])
def test_a_damper_that_is_never_lifted_does_not_hide_the_key(music):
    assert timeline(music, damper(0, 60)).main_key == timeline(music).main_key


def test_a_key_that_is_never_released_fades_from_the_evidence(listener):
    listener.hear(0.0, 0x90, 42, 100)
    listener.hear_all(cadence(times=5).messages(), 20)
    assert listener.sounding_pitches() == []
    assert listener.reading.key == C_MAJOR


BYTES = st.integers(0, 127)
MESSAGES = st.tuples(
    st.sampled_from([0, 0.001, 0.06, 0.25, 1.0, 7.9, 1e5, -0.01]),
    st.sampled_from([0x90, 0x90, 0x91, 0x80, 0xB0, 0x99, 0xE0]),
    st.sampled_from([60, 64, 66, 120, 121, 123]) | BYTES,
    BYTES,
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(MESSAGES, max_size=80))
def test_any_stream_gives_ordered_probable_readings_and_ends_at_rest(stream):
    messages = np.array(stream, MESSAGE)
    messages["time_s"] = messages["time_s"].cumsum()
    listener = KeyListener(key_network(), time_network())
    readings = listener.hear_all(messages)
    assert np.all(np.diff([reading.time_s for reading in readings]) > 0)
    for reading in readings:
        assert reading.probabilities.sum() == pytest.approx(1)
        assert reading.key is None or reading.key in KEYS
    assert (listener.wake_s, listener.sounding_pitches()) == (math.inf, [])
