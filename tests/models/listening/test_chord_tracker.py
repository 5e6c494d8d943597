import math
from dataclasses import replace

import numpy as np
import pytest

from sideman.models.listening.chords.framing import SILENCE_S
from sideman.models.listening.chords.tracker import ChordTracker, track_chords
from sideman.models.music.performance import MESSAGE
from sideman.tools.synthetic.comping import comping
from sideman.trained.chord_models import chord_network
from tests.music import damper, play, together, tune


def heard(performance):
    return track_chords(performance, chord_network())


def names(performance):
    chords = [reading.chord for reading in heard(performance) if reading.chord]
    return [new.name() for old, new in zip([None, *chords], chords, strict=False) if new != old]


@pytest.fixture(scope="module", params=range(3))
def song(request):
    return comping(f"test {request.param}", hands="both", unevenness_s=0.012).performance


@pytest.mark.parametrize(
    ("notes", "name"),
    [
        ("C3+E4+G4+C5", "C"),
        ("F#2+C#4+F#4+A4", "F#m"),
        ("G2+F3+B3+D4", "G7"),
        ("F2+A3+C4+E4", "Fmaj7"),
        ("D3+F3+A3+C4", "Dm7"),
        ("B2+A3+D4+F4", "Bm7b5"),
        ("C#3+Bb3+E4+G4", "C#dim7"),
        ("B2+D4+F4+B4", "Bdim"),
        ("C3+G#3+C4+E4", "Caug"),
        ("G2+G3+C4+D4", "Gsus4"),
        ("C3+G3+C4+D4", "Csus2"),
        ("E3+G3+C4+G4", "C/E"),
    ],
)
def test_a_struck_chord_is_named_within_50_ms(notes, name):
    chord = play(f"{notes}:4")
    chord.notes["onset_s"] += np.arange(4) * 0.009
    first = heard(chord)[0]
    assert first.time_s <= 0.05
    assert names(chord) == [name]


def test_the_name_holds_through_arpeggios_passing_notes_and_the_pedal():
    left = "C3 G3 C4 E4 C4 G3 C3 G3 | A2 E3 A3 C4 A3 E3 A2 E3 | F2 C3 F3 A3 F3 C3 F2 C3 |"
    right = play("E5 D5:1/2 C5:1/2 G5 E5 | C5 B4:1/2 A4:1/2 E5:2 | A4 G4:1/2 A4:1/2 C5:2")
    both = together(play(left, beat_s=0.25), right)
    assert names(both) == ["C", "Am", "F"]
    assert names(together(both, damper(0.1, 6.0))) == ["C", "Am", "F"]


def test_a_bare_tune_implies_chords_less_surely_than_struck_ones():
    def confidence(performance):
        return np.mean([reading.confidence for reading in heard(performance) if reading.chord])

    assert confidence(tune()) < 0.6 < confidence(play("C3+E4+G4:4 F3+A4+C4:4 G3+B4+D4:4"))


def test_the_chord_lapses_in_silence_and_when_its_release_is_lost():
    assert heard(play("C3+E4+G4", legato=1))[-1][:2] == (0.5 + SILENCE_S, None)
    tracker = ChordTracker(chord_network())
    tracker.hear(play("C3+E4+G4").messages()[:3], 60.0)
    assert (tracker.reading.chord, tracker.wake_s) == (None, math.inf)


def test_live_readings_are_those_of_a_file(song):
    tracker, live, messages = ChordTracker(chord_network()), [], song.messages()
    for index, time_s in enumerate([*messages["time_s"], 1e6]):
        while (wake_s := tracker.wake_s) <= time_s:
            woken = tracker.hear(np.empty(0, MESSAGE), wake_s)
            assert all(reading.time_s == wake_s for reading in woken)
            live += woken
        live += tracker.hear(messages[index : index + 1], time_s)
    assert live == heard(song)


def test_no_reading_depends_on_what_comes_later(song):
    messages, whole = song.messages(), heard(song)
    for count in range(7, len(messages), 61):
        until_s = messages["time_s"][count] - 1e-9
        begun = ChordTracker(chord_network()).hear(messages[messages["time_s"] < until_s], until_s)
        assert begun == [reading for reading in whole if reading.time_s <= until_s]


@pytest.mark.parametrize("semitones", [-7, 1, 12])
def test_transposing_the_music_transposes_the_chords(song, semitones):
    notes = song.notes.copy()
    notes["pitch"] += semitones
    expected = [(time_s, chord and chord.transposed(semitones)) for time_s, chord, _ in heard(song)]
    assert [reading[:2] for reading in heard(replace(song, notes=notes))] == expected


def test_a_new_song_is_heard_as_a_first_one(song):
    tracker = ChordTracker(chord_network())
    tracker.hear(tune(start_s=-16.0).messages(), 0.0)
    tracker.new_song()
    assert tracker.reading.chord is None
    assert tracker.hear(song.messages(), math.inf) == heard(song)
