import math

import numpy as np
import pytest

from sideman.models.listening.chords.forecast import ChordForecast
from sideman.models.listening.chords.harmony import HarmonyTracker
from sideman.models.music.chart import Chart
from sideman.models.music.chord_symbols import read_symbol
from sideman.models.music.chords import Chord
from sideman.models.music.keys import Key
from sideman.models.music.timeline import Beat, Metre
from sideman.tools.synthetic.comping import comping
from sideman.trained.chord_models import chord_network, progressions
from tests.music import play

BLUES = "C7 | F7 | C7 | C7 | F7 | F7 | C7 | C7 | G7 | F7 | C7 | G7"
LOOPS = [BLUES, "C | G/B | Am | F", "Dm7 G7 | Cmaj7 | Ebm7 Ab7 | Dbmaj7", "Em | C | D | Bb | Bm"]


def told(text, bars, beats=4, semitones=0):
    forecast, changes = ChordForecast(progressions()), Chart.parse(text).chords(0, bars, beats)
    for beat in range(bars * beats):
        chord = [chord for start, chord in changes if start <= beat][-1]
        forecast.hear(beat % beats + 1, Metre(beats), chord.transposed(semitones))
    return forecast


@pytest.mark.parametrize("beats", [3, 4])
@pytest.mark.parametrize("text", LOOPS)
def test_a_loop_is_known_once_it_has_come_round(text, beats):
    chart = Chart.parse(text)
    bars = len(chart.bars) + 4
    expected = told(text, bars, beats).expect(8 * beats)
    assert expected.chords == chart.chords(bars, 8, beats)
    assert expected.confidence > told(text, 2, beats).expect(8 * beats).confidence


def test_the_form_keeps_its_count_while_the_player_rests():
    forecast = told(BLUES, 16)
    ahead = forecast.expect(16, after_beats=16).chords
    for beat in range(16):
        forecast.hear(beat % 4 + 1, Metre(), None)
    assert forecast.expect(16).chords == ahead == Chart.parse(BLUES).chords(8, 4, 4)


def test_habits_foretell_a_cadence_in_a_song_never_heard():
    assert told("Cmaj7 | Am7 | Dm7", 3).next_change(read_symbol("G7")).root == 0


@pytest.mark.parametrize("semitones", [1, 6])
def test_transposing_the_song_transposes_the_forecast(semitones):
    plain, moved = (told(BLUES, 7, semitones=n).expect(32) for n in (0, semitones))
    assert moved.chords == [(beat, chord.transposed(semitones)) for beat, chord in plain.chords]
    assert moved.confidence == pytest.approx(plain.confidence, abs=1e-4)


def test_with_no_chord_heard_the_tonic_is_expected():
    forecast = told(BLUES, 4)
    forecast.new_song()
    forecast.hear(1, Metre(), None)
    assert forecast.expect(8, Key(9, "minor")) == ([(0, Chord(9, "min"))], 0)
    assert forecast.next_change(Chord(0)) is None


def test_a_long_song_outlasts_the_memory():
    assert told(LOOPS[1], 400).expect(16).chords == Chart.parse(LOOPS[1]).chords(0, 4, 4)


def test_from_notes_a_rest_is_not_taken_for_a_held_chord():
    harmony = HarmonyTracker(chord_network(), progressions())
    loop = "C3+E4+G4+C5:4 G2+D4+G4+B4:4 A2+E4+A4+C5:4 F2+F4+A4+C5:4 "
    beats = [Beat(count / 2, count % 4 + 1, Metre()) for count in range(41)]
    harmony.hear(play(loop * 2).messages(), beats, 20.0)
    assert harmony.forecast.expect(16).chords == Chart.parse("Am F C G").chords(0, 4, 4)


def test_the_forecast_is_the_same_live_as_for_a_file():
    song = comping("test form", hands="both", bars=12)
    messages, beats = song.performance.messages(), list(song.beats)
    whole, live = (HarmonyTracker(chord_network(), progressions()) for _ in range(2))
    readings, from_s = [], -math.inf
    for until_s in np.arange(0, song.performance.end_s + 5, 0.13):
        is_due = (messages["time_s"] > from_s) & (messages["time_s"] <= until_s)
        fallen = [beat for beat in beats if from_s < beat.time_s <= until_s]
        readings, from_s = readings + live.hear(messages[is_due], fallen, until_s), until_s
    assert readings == whole.hear(messages, beats, from_s)
    assert live.forecast.expect(32) == whole.forecast.expect(32)
