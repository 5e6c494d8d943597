import json

import numpy as np
import pytest

from sideman.models.errors import SidemanError
from sideman.models.music.performance import NOTE, Performance
from sideman.realtime.midi_file.files import read_performance, read_with_beats
from sideman.trained.catalogue import find_style
from tests.cli import json_lines, refusal, sideman
from tests.melodies import PHRASE, wandering
from tests.music import play, saved, together, tune

WHOLE_TONES = "C4:1/2 D4:1/2 E4:1/2 F#4:1/2 G#4 F#4:1/2 A#4:1/2 G#4 E4 "


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("sets") / "irish"
    path.mkdir()
    for seed in range(18):
        saved(path / f"walk-{seed}.mid", Performance(wandering(seed)))
    return path


def test_styles_are_listed_with_their_credits():
    (listed,) = json_lines("styles")
    assert len(listed) == 10 and all(style["credits"] for style in listed)


@pytest.mark.parametrize("name", ["polka", "auto", "~no-such-user/mine", "x" * 300, ""])
def test_a_name_that_is_no_style_gets_the_list(name):
    with pytest.raises(SidemanError, match="irish"):
        find_style(name)


def test_answer_writes_the_answer_alone_in_the_cues_key(tmp_path):
    cue, out = saved(tmp_path / "cue.mid", tune("Eb major", 2)), tmp_path / "out.mid"
    flags = ("--style", "Songs", "--notes", 12, "--seed", 3, "--plot", tmp_path / "a.png")
    (report,) = json_lines("answer", cue, "-o", out, *flags)
    told = {"file": str(out), "notes": 12, "key": "Eb major", "style": "songs", "seed": 3}
    assert told.items() <= report.items()
    notes = read_performance(out).notes
    assert len(notes) == 12 and notes["pitch"][-1] % 12 in (3, 7, 10)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_answer_hears_crotchets_at_the_tempo_that_the_stage_does(tmp_path):
    crotchets = play("C4 D4 E4 C4 | E4 F4 G4 E4 | G4 A4 G4 F4 | E4 D4 C4:2", beat_s=60 / 130)
    cue, out = saved(tmp_path / "cue.mid", crotchets), tmp_path / "out.mid"
    (report,) = json_lines("answer", cue, "-o", out)
    assert report["tempo"] == pytest.approx(130, abs=2)
    written = read_with_beats(out).beats.timeline_at(1.0)
    assert (round(written.tempo_bpm), str(written.metre)) == (
        round(report["tempo"]),
        report["metre"],
    )


def test_a_file_with_no_notes_is_not_answered(tmp_path):
    silent = saved(tmp_path / "silent.mid", Performance(np.empty(0, NOTE)))
    assert "no notes" in refusal("answer", silent, "-o", tmp_path / "out.mid")


def test_a_style_trained_with_no_output_is_played_by_the_folders_name(tmp_path):
    (tmp_path / "My reels").mkdir()
    cue = saved(tmp_path / "My reels" / "a.mid", play(PHRASE))
    for name in ("My reels", "My reels 2"):
        assert f"sideman --style '{name}'" in sideman("train", "style", cue.parent).stdout
    (report,) = json_lines("answer", cue, "-o", tmp_path / "out.mid", "--style", "my reels")
    assert report["style"] == "My reels"


def test_a_handful_of_files_make_a_style_that_knows_their_habits(tmp_path):
    mine, style = tmp_path / "mine", tmp_path / "mine.safetensors"
    mine.mkdir()
    for number in range(3):
        hands = play(WHOLE_TONES * 4, semitones=12 + number), play("C2+G2:5 " * 4, semitones=number)
        saved(mine / f"{number}.mid", together(*hands))
    (mine / "broken.mid").write_bytes(b"not MIDI")
    saved(mine / "short.mid", play("C4"))
    result = sideman("train", "style", mine, "-o", style, "--json")
    assert json.loads(result.stdout)["scores"]["notes"] == 3 * 36
    assert "broken.mid" in result.stderr and "short.mid" in result.stderr

    files = saved(tmp_path / "a.mid", play(WHOLE_TONES)), saved(tmp_path / "b.mid", play(PHRASE))
    before, after = (
        [
            np.mean([note["bits"] for note in line["notes"][1:]])
            for line in json_lines("surprise", *files, "--style", name)
        ]
        for name in ("default", style)
    )
    assert after[0] < before[0] - 0.5
    assert after[1] < before[1] + 1  # and it still knows an ordinary tune


def test_folds_come_near_the_entropy_of_a_random_walk(folder):
    (report,) = json_lines("evaluate", "style", folder, "--folds", 3)
    assert 2 < report["pitch_bits"] < report["baselines"]["1-gram"]["pitch_bits"] - 0.5
    assert 0.2 < report["pitch_accuracy"] < 0.5


def test_a_style_is_scored_with_its_answers(folder):
    (report,) = json_lines("evaluate", "style", folder, "--training", folder, "--cues", 6)
    phrases = report["phrases"]
    assert 0 < report["cues"] <= 6 and phrases["bars and key given"]["end_on_a_strong_beat"] == 1
    assert phrases["cue repeated"]["repeat_the_cue"] == 1 > phrases["answers"]["repeat_the_cue"]


def test_the_classifier_is_scored_on_folders_named_for_styles(folder):
    jazz = folder.with_name("jazz")
    jazz.mkdir()
    bebop = "C4 Eb4 E4 G4 Bb4 A4 Ab4 G4 F#4 A4 C5 Eb5 D5 Db5 C5 B4 ".replace(" ", ":1/4 ")
    saved(jazz / "bebop.mid", play(bebop * 4))
    saved(jazz / "misfiled.mid", Performance(wandering(99)))
    flags = ("--style", "auto", "--training", folder, "--training", jazz, "--cues", 0)
    (report,) = json_lines("evaluate", "style", folder, jazz, *flags)
    assert report["sets"]["jazz"]["tunes"] == 0.5
    assert report["sets"]["irish"]["tunes_by_histogram"] > 0.8


def test_the_paper_is_rerun(folder, tmp_path):
    (report,) = json_lines("reproduce", "melody", folder, "-o", tmp_path)
    recall, held_out = report["recall"]["irish"], report["held_out_recall"]["irish"]
    assert len(recall) == 6 and recall[-1] > 0.9 > 0.3 > held_out[0]
    assert len(read_performance(tmp_path / "swanee-river-irish.mid").notes) == 8 + 20
    assert {path.name for path in tmp_path.glob("*.png")} == {"learning.png", "swanee-river.png"}


def test_inspect_spells_out_a_styles_strongest_edges():
    (report,) = json_lines("inspect", "irish")
    tunes = report["strongest_edges"]["tunes"]
    assert [edge["weight"] for edge in tunes] == sorted(
        (edge["weight"] for edge in tunes), reverse=True
    )
    assert len(tunes) == 8 and {"solfa-2", "solfa-1", "solfa"} <= tunes[0]["vertices"].keys()
