import math
from itertools import product

import numpy as np
import pytest

from sideman.models.listening.time.performances import heard_beat_map, phrase_timeline, track_time
from sideman.models.listening.time.tracker import NEW_SONG_SILENCE_S, TimeTracker
from sideman.models.music.performance import MESSAGE, Performance
from sideman.models.music.timeline import Metre, Timeline
from sideman.tools.corpus.counted import Counted
from sideman.tools.evaluation.time.report import finds_next_bar_line
from sideman.tools.evaluation.time.scores import f_measure
from sideman.tools.synthetic.comping import METRES, TEXTURES, comping
from sideman.trained.time_network import time_network
from tests.music import play, together, tune

NOTHING = np.empty(0, MESSAGE)
WALTZ = "C2+E5 E3+G3 E3+G3+D5 | G1+C5 E3+G3 E3+G3 | G2+D5 F3+B3 F3+B3+F5 | C2+E5 E3+G3 E3+G3 | "
MARCH = (
    "C2+E3+G3+E5:2 G2+D5 C5 | F2+A3+C4+A4:2 C3+C5:2 | G2+B3+D4+D5:2 D2+B4 G4 | C2+E3+G3+C5:3 G4 | "
)
JIG = (
    "D4:1/3 F#4:1/3 A4:1/3 D5:2/3 A4:1/3 | B4:1/3 A4:1/3 G4:1/3 A4:2/3 F#4:1/3 | "
    "G4:1/3 B4:1/3 G4:1/3 F#4:1/3 A4:1/3 F#4:1/3 | E4:1/3 F#4:1/3 E4:1/3 D4:2/3 A3:1/3 | "
)


@pytest.fixture
def tracker():
    return TimeTracker(time_network())


def hear(tracker, performance, until_s=None):
    until_s = performance.end_s if until_s is None else until_s
    return tracker.hear(performance.messages(), until_s).beats


def bar_lines_s(beats, from_s=0.0):
    return np.array([beat.time_s for beat in beats if beat.place == 1 and beat.time_s > from_s])


def assert_bars(beats, first_s, bar_s, count):
    """The published bar lines from `first_s` on are these."""
    found_s = bar_lines_s(beats, first_s - 0.1)[:count]
    assert found_s == pytest.approx(first_s + bar_s * np.arange(count), abs=0.07)


@pytest.mark.parametrize(
    ("text", "metre", "tempo_bpm"),
    [(WALTZ, "3/4", 150), (WALTZ, "3/4", 100), (MARCH, "4/4", 100), (JIG, "6/8", 112)],
)
def test_counts_a_waltz_a_march_and_a_jig(tracker, text, metre, tempo_bpm):
    bar_s = Metre.parse(metre).beats * 60 / tempo_bpm
    beats = hear(tracker, play(text * 3, 60 / tempo_bpm))
    assert_bars(beats, 4 * bar_s, bar_s, 7)
    assert str(tracker.timeline.metre) == metre
    assert tracker.timeline.tempo_bpm == pytest.approx(tempo_bpm, rel=0.02)


@pytest.mark.parametrize("tempo_bpm", [110, 120, 130, 140, 150])
def test_a_plain_tune_is_counted_in_crotchets(tracker, tempo_bpm):
    hear(tracker, tune(beat_s=60 / tempo_bpm))
    for timeline in (tracker.timeline, tracker.reread(0.0)):
        assert (timeline.metre, round(timeline.tempo_bpm)) == (Metre(4), tempo_bpm)


def test_the_next_bar_line_is_right_after_four_bars_of_comping():
    found = []
    for case, (texture, metre) in enumerate(product(TEXTURES, METRES * 2)):
        played = comping(f"unseen {case}", texture=texture, metre=metre, bars=6)
        found.append(
            finds_next_bar_line(time_network(), Counted.of(played.performance, played.beats))
        )
    assert np.mean(found) >= 0.9


@pytest.mark.parametrize("seed", range(3))
def test_live_and_batch_agree_however_often_it_is_asked(tracker, seed):
    performance, rng, live = comping(seed, bars=8).performance, np.random.default_rng(seed), []
    messages, before_s = performance.messages(), 0.0
    for index, time_s in enumerate(messages["time_s"]):
        for asked_s in np.sort(rng.uniform(before_s, time_s, rng.integers(3))):
            live += tracker.hear(NOTHING, asked_s).beats
        live += tracker.hear(messages[index : index + 1], before_s := time_s).beats
    assert len(live) > 8
    assert live == track_time(performance, time_network())


@pytest.mark.parametrize("seed", range(3))
def test_later_playing_never_changes_a_published_beat(seed):
    notes = comping(seed, bars=8).performance.notes
    whole = track_time(Performance(notes), time_network())
    for cut_s in notes["onset_s"][[len(notes) // 3, len(notes) // 2]] + 0.01:
        other = together(Performance(notes[notes["onset_s"] < cut_s]), play(JIG, 0.45, cut_s))
        before = [beat for beat in track_time(other, time_network()) if beat.time_s < cut_s]
        assert before == [beat for beat in whole if beat.time_s < cut_s] != []


def test_follows_rubato_and_an_accelerando():
    written = play(WALTZ * 7, 1.0).notes
    count = np.arange(86)
    beats_s = np.cumsum(np.geomspace(0.7, 0.5, 86) * (1 + 0.07 * np.sin(count / 3)))
    for name in ("onset_s", "release_s"):
        written[name] = np.interp(written[name], count, beats_s)
    heard_s = np.array([beat.time_s for beat in track_time(Performance(written), time_network())])
    assert f_measure(beats_s[8:84], heard_s[heard_s > beats_s[8] - 0.1]) > 0.9


def test_follows_a_change_of_metre_and_tempo(tracker):
    beats = hear(tracker, together(play(MARCH * 2, 0.6), play(WALTZ * 4, 0.42, start_s=19.2)))
    assert_bars(beats, 19.2 + 8 * 1.26, 1.26, 7)


def test_counts_through_a_rest_then_goes_idle(tracker):
    beats = hear(tracker, together(play(WALTZ * 2), play(WALTZ, start_s=16.5)))
    assert_bars(beats, 6.0, 1.5, 11)
    last = tracker.hear(NOTHING, 1e6).beats[-1]
    assert 22 + NEW_SONG_SILENCE_S - 0.6 < last.time_s <= 22 + NEW_SONG_SILENCE_S
    assert (tracker.wake_s, tracker.timeline.bar_confidence) == (math.inf, 0.0)


@pytest.mark.parametrize(("swing", "heard"), [(0.5, 0.5), (0.62, 0.62)])
def test_hears_swing(tracker, swing, heard):
    played = comping(
        1, texture="boogie", metre=Metre(), tempo_bpm=120, swing=swing, unevenness_s=0.004
    )
    hear(tracker, played.performance)
    assert tracker.timeline.swing == pytest.approx(heard, abs=0.03)


def test_is_surer_of_a_waltz_than_of_random_notes(tracker):
    hear(tracker, play(WALTZ * 3))
    sure = tracker.timeline
    notes, rng = play("C4 " * 60, start_s=40).notes, np.random.default_rng(0)
    notes["onset_s"] = 40 + np.cumsum(rng.uniform(0.1, 0.7, 60))
    notes["release_s"], notes["pitch"] = notes["onset_s"] + 0.09, rng.integers(50, 80, 60)
    hear(tracker, Performance(notes))
    assert tracker.timeline.bar_confidence < 0.4 < 0.7 < sure.bar_confidence <= sure.beat_confidence


@pytest.mark.parametrize("upbeat", [1, 0.5])
def test_an_upbeat_is_heard_at_a_fixed_tempo(tracker, upbeat):
    tracker.narrow(0.625)
    beats = hear(tracker, play(f"G4:{upbeat} " + MARCH * 2, 0.625, start_s=1))
    assert_bars(beats, 1 + (upbeat + 8) * 0.625, 2.5, 5)
    assert tracker.timeline.period_s == 0.625


def test_a_clock_keeps_the_beat_and_the_bar_is_heard(tracker):
    tracker.narrow(0.4, 0.1)
    beats = hear(tracker, play(WALTZ * 3, 0.4, start_s=0.92))
    assert bar_lines_s(beats, 5.0)[:6] == pytest.approx(5.7 + 1.2 * np.arange(6))


@pytest.mark.parametrize("bar_beats", range(1, 9))
def test_counts_the_bars_that_the_player_sets(tracker, bar_beats):
    tracker.narrow(0.5, bar_beats=bar_beats)
    bars = [
        f"{bass}+{chord} " + f"{chord} " * (bar_beats - 1)
        for bass, chord in (("C2", "E4+G4"), ("G1", "D4+B4"))
    ]
    beats = hear(tracker, play("".join(bars) * 5))
    assert_bars(beats, 2 * bar_beats, bar_beats / 2, 5)
    assert {beat.metre.beats for beat in beats} == {bar_beats}


def test_a_downbeat_that_the_player_gives_stands_against_what_is_heard(tracker):
    messages = play(WALTZ * 8).messages()
    split = np.searchsorted(messages["time_s"], 12.56)
    tracker.hear(messages[:split], 12.56)
    tracker.set_downbeat(12.56)
    assert_bars(tracker.hear(messages[split:], 48.0).beats, 14.0, 1.5, 22)


def test_sidemans_own_bars_keep_the_count_through_a_long_turn(tracker):
    hear(tracker, play(MARCH, 0.7))
    tracker.keep_count(Timeline(0.0, 0.7), 22.4)
    beats = hear(tracker, together(play("C6:0.3 " * 9, 0.7, 13), play(MARCH, 0.7, 22.41)))
    assert_bars(beats, 11.2, 2.8, 8)


def test_a_new_song_is_heard_as_if_it_were_the_first(tracker):
    hear(tracker, play(JIG))
    tracker.new_song()
    assert tracker.wake_s == math.inf
    waltz = play(WALTZ * 2, start_s=5)
    assert hear(tracker, waltz, -math.inf) == track_time(waltz, time_network())


def test_a_bare_phrase_with_an_upbeat_is_barred_at_its_end():
    song = "G3 | C4:1.5 B3:0.5 C4 E4 | D4:1.5 C4:0.5 D4 E4 | C4:1.5 C4:0.5 E4 G4 | A4:3"
    timeline = phrase_timeline(play(song, 0.65), time_network())
    assert timeline.next_bar_s(10.0) == pytest.approx(17 * 0.65, abs=0.05)


@pytest.mark.parametrize("text", ["", "C4", "C4 D4", WALTZ * 4])
def test_any_performance_has_a_beat_map_from_its_first_note(text):
    beats = heard_beat_map(play(text, start_s=3), time_network())
    assert np.all(np.diff(beats.times_s) > 0.1)
    assert beats.times_s[0] < 3.06


@pytest.mark.parametrize("seed", range(6))
def test_no_playing_or_setting_gives_a_nonsensical_beat(tracker, seed):
    rng, now_s, beats = np.random.default_rng(seed), 0.0, []
    actions = [
        lambda: tracker.narrow(
            rng.choice([None, 0.15, 3.0]), rng.choice([None, now_s]), rng.integers(9)
        ),
        lambda: tracker.set_downbeat(now_s),
        lambda: tracker.keep_count(Timeline(now_s, 0.3, Metre(int(rng.integers(1, 9)))), now_s + 5),
        lambda: tracker.keep_count(tracker.reread(now_s - 4), now_s + 2),
        tracker.new_song,
    ]
    for _ in range(600):
        now_s += rng.choice(
            [0, 0.01, 0.06, 0.3, 0.3, 3, 30], p=[0.2, 0.2, 0.2, 0.2, 0.15, 0.04, 0.01]
        )
        message = now_s, rng.choice([0x90, 0x90, 0x80, 0xB0]), *rng.integers(128, size=2)
        beats += tracker.hear(np.array([message], MESSAGE), now_s).beats
        if rng.random() < 0.05:
            rng.choice(actions)()
        timeline = tracker.timeline
        assert 0.15 <= timeline.period_s <= 3
        assert 0 <= timeline.bar_confidence <= 1
        assert math.isfinite(timeline.origin_s)
        assert tracker.wake_s >= now_s
    assert np.diff([beat.time_s for beat in beats]).min() > 0.04
    assert all(1 <= beat.place <= beat.metre.beats for beat in beats)
