import numpy as np
import pytest

from sideman.models.music.chord_symbols import read_symbol
from sideman.models.music.harte import read_harte
from sideman.models.music.midi import NOTE_OFF, NOTE_ON
from sideman.realtime.engine import commands
from sideman.realtime.engine.events import PartPlanned
from tests.music import play, together
from tests.rehearsal import START_S, Rehearsal

BASS, CHORDS = 2, 3
APART = {"bass_channel": BASS, "chords_channel": CHORDS}
FOLLOWING = {"accompany": "always", "cue": "manual", **APART}
PLAY_ALONG = {
    "pulse": "fixed",
    "tempo_bpm": 120,
    "beats_per_bar": 4,
    "chart": "C | Am | Dm7 G7 | C",
    **FOLLOWING,
}
PHRASE = "E5 G5:1/2 F5:1/2 E5 C5 | F5 A5:1/2 G5:1/2 F5 C5 | D5 G5 B5 G5 | C6:4"
TUNE = f"{PHRASE} | {PHRASE} | {PHRASE}"  # twenty-four seconds
ALBERTI = (
    " ".join(
        f"{a}:1/2 {c}:1/2 {b}:1/2 {c}:1/2 " * 2
        for a, b, c in (("C3", "E3", "G3"), ("F3", "A3", "C4"), ("G3", "B3", "D4"))
    )
    + "C3+E3+G3:3"
)
BLOCKS = "C3+E3+G3:4 F3+A3+C4:4 G3+B3+D4:4 C3+E3+G3:4 "


def both(*texts):
    return together(*map(play, texts))


def struck(stage, *channels):
    """Rows of time, pitch and velocity."""
    statuses = [NOTE_ON | channel - 1 for channel in channels or (BASS, CHORDS)]
    rows = [(time_s, *message[1:]) for time_s, message in stage.sent if message[0] in statuses]
    return np.array(rows).reshape(-1, 3)


def sounding(stage):
    down = set()
    for status, pitch, _ in stage.messages:
        if status & 0xF0 in (NOTE_ON, NOTE_OFF):
            (down.add if status & 0xF0 == NOTE_ON else down.discard)((status & 0x0F, pitch))
    return down


def chords_played(stage):
    told = [event for event in stage.told(PartPlanned) if event.chord and event.notes]
    changes = [
        one
        for one, last in zip(told, [None, *told], strict=False)
        if not last or one.chord != last.chord
    ]
    return [(event.time_s - START_S, read_harte(event.chord)) for event in changes]


def test_a_two_handed_phrase_is_answered_in_the_players_own_figure():
    stage = Rehearsal(**APART).play(both(PHRASE, ALBERTI)).wait(20)
    answer, left_hand = stage.answers[-1], struck(stage)
    gaps_s = np.diff(np.unique(left_hand[:, 0].round(2)))
    assert np.median(gaps_s) == pytest.approx(0.25, abs=0.03)
    assert 46 < left_hand[:, 1].mean() < 62
    assert left_hand[:, 2].mean() < np.mean([note.velocity for note in answer.notes])
    assert left_hand[-1, 0] == pytest.approx(answer.notes[-1].time_s - START_S, abs=0.35)
    assert len(struck(stage, 1)) == len(answer.notes)
    assert not sounding(stage)


@pytest.mark.parametrize(
    ("accompany", "hands", "has_left_hand"),
    [("auto", [PHRASE], False), ("answers", [PHRASE], True), ("off", [PHRASE, BLOCKS], False)],
)
def test_the_setting_decides_whether_an_answer_has_a_left_hand(accompany, hands, has_left_hand):
    stage = Rehearsal(accompany=accompany, **APART).play(both(*hands)).wait(20)
    assert stage.answers
    assert bool(len(struck(stage))) == has_left_hand


@pytest.mark.parametrize("left_hand", [BLOCKS * 3, "C3+E3+G3:48"])
def test_an_answers_left_hand_stays_out_while_the_player_comps(left_hand):
    stage = Rehearsal(split=60, **APART).play(both(PHRASE, left_hand))
    assert stage.answers
    assert not len(struck(stage))


def test_the_left_hand_takes_over_on_the_bar_line_from_one_that_played_right_up_to_it():
    alberti = "C3:1/2 G3:1/2 E3:1/2 G3:1/2 " * 8
    stage = Rehearsal(split=65, pulse="fixed", tempo_bpm=120, beats_per_bar=4, cue="bars", **APART)
    stage.play(both(PHRASE, alberti)).wait(3)
    assert struck(stage)[0, 0] == pytest.approx(8, abs=0.05)


def test_it_ends_on_the_downbeat_after_a_close_on_the_tonic():
    stage = Rehearsal(pulse="fixed", tempo_bpm=120, beats_per_bar=4, **FOLLOWING)
    stage.play(f"{PHRASE} | {PHRASE} | E5 D5 C5").wait(10)
    assert struck(stage)[-1, 0] == pytest.approx(18, abs=0.05)


def test_interrupting_an_answer_stops_its_left_hand_too():
    stage = Rehearsal(**APART).play(both(PHRASE, BLOCKS)).wait_for_answer(1.2)
    assert sounding(stage) - {(0, pitch) for pitch in range(128)}
    count = len(struck(stage.play("E5:1/2")))
    assert not sounding(stage)
    assert len(struck(stage.wait(0.5))) == count


def test_a_bare_melody_is_joined_kept_in_time_with_and_brought_home():
    stage = Rehearsal(**FOLLOWING).play(TUNE).wait(15)
    notes, chords = struck(stage), chords_played(stage)
    assert 1.9 < notes[0, 0] < 8.1
    assert np.abs((notes[:, 0] + 0.0625) % 0.125 - 0.0625).max() < 0.05
    assert notes[:, 1].max() < 72
    assert notes[:, 2].max() < 80
    assert len({chord.root for _, chord in chords}) >= 3
    assert chords[-1][1] == read_symbol("C")
    assert notes[-1, 0] < 26.1
    assert not sounding(stage)
    count = len(stage.orders)
    assert len(stage.wait(60).orders) == count


def test_a_wrong_guess_gives_way_to_the_melody():
    stage = Rehearsal(**FOLLOWING).play(f"{PHRASE} | {PHRASE} | F5 A5 F5 A5 | D5:2 F5 A5").wait(0)
    standing = [chord for time_s, chord in chords_played(stage) if time_s < 17.1][-1]
    assert {5, 9} <= set(standing.pitch_classes)


def test_it_follows_the_players_loudness():
    soft, loud = (
        struck(Rehearsal(**FOLLOWING).play(TUNE, velocity=v))[:, 2].mean() for v in (40, 110)
    )
    assert loud > 2 * soft


def test_under_the_players_chords_it_adds_only_their_bass():
    stage = Rehearsal(split=65, pulse="fixed", tempo_bpm=120, **FOLLOWING).play(
        both(TUNE, BLOCKS * 3)
    )
    bass = struck(stage, BASS)
    assert not len(struck(stage, CHORDS))
    assert bass[:, 1].max() < 48
    on_bar_lines = bass[(bass[:, 0] > 7.9) & (np.abs((bass[:, 0] + 1) % 2 - 1) < 0.1)]
    assert (on_bar_lines[:, 1] % 12).tolist() == [0, 5, 7, 0] * 2


def test_a_play_along_needs_no_playing_and_keeps_to_its_chart():
    stage = Rehearsal(**PLAY_ALONG).wait(15.9)
    times_s, chords = zip(*chords_played(stage), strict=True)
    assert " ".join(chord.name() for chord in chords) == "C Am Dm7 G7 C Am Dm7 G7 C"
    assert np.diff(times_s) == pytest.approx([2, 2, 1, 1, 4, 2, 1, 1], abs=0.01)


def test_a_play_along_goes_on_under_both_sides_of_a_trade():
    stage = Rehearsal(**PLAY_ALONG | {"cue": "bars"}).wait(0.15).play(PHRASE).wait(16)
    bars = np.unique((struck(stage, BASS)[:, 0] - 0.1) // 2)
    assert stage.answers
    assert bars.tolist()[:12] == list(range(12))


def test_a_cue_brings_back_a_play_along_that_was_stopped():
    stage = Rehearsal(**PLAY_ALONG).wait(3).obey(commands.Stop())
    count = len(struck(stage))
    assert len(struck(stage.wait(5))) == count
    assert len(struck(stage.obey(commands.Cue()).wait(3))) > count


@pytest.mark.parametrize(
    "command",
    [
        commands.Panic(),
        commands.SetControls({"accompany": "off"}),
        commands.SetControls({"mute": True}),
    ],
)
def test_whatever_stops_it_leaves_no_note_sounding(command):
    stage = Rehearsal(**PLAY_ALONG).wait(2.2)
    assert sounding(stage)
    count = len(struck(stage.obey(command)))
    assert not sounding(stage)
    assert len(struck(stage.wait(5))) == count


def test_each_part_has_its_own_channel_level_and_mute():
    usual = Rehearsal(**PLAY_ALONG).wait(4)
    stage = Rehearsal(**PLAY_ALONG | {"bass_level": 0.25, "chords_mute": True}).wait(4)
    assert not len(struck(stage, CHORDS))
    assert struck(stage, BASS)[:, 2] == pytest.approx(struck(usual, BASS)[:, 2] * 0.6, abs=1)
    stage.wait(0.2).set(bass_channel=5).wait(4).obey(commands.Stop())
    assert len(struck(stage, 5))
    assert not sounding(stage)


def test_a_seed_always_gives_the_same_accompaniment():
    first, again = (Rehearsal(seed=5, **FOLLOWING).play(TUNE).sent for _ in range(2))
    assert first == again
