import json
from random import Random

import numpy as np
import pytest

from sideman.models.accompaniment.harmoniser import Harmoniser
from sideman.models.accompaniment.textures import Textures
from sideman.models.music.scales import Scale
from sideman.models.music.timeline import Metre
from sideman.realtime import api
from sideman.realtime.engine.controls import Controls
from sideman.realtime.midi_file.files import read_performance, write_performance
from sideman.tools.evaluation.accompaniment.report import report_folders
from sideman.tools.synthetic.comping import comping
from sideman.tools.training.accompaniment.left_hands import own_left_hand
from sideman.tools.training.accompaniment.recipe import (
    AccompanimentRecipe,
    make_harmoniser,
    make_textures,
)
from tests.cli import json_lines
from tests.rehearsal import models

STEADY = {"drift": 0, "unevenness_s": 0, "swing": 0.5, "pedal": False, "scale": Scale(0, "major")}


def write(path, seed=0, **wishes):
    piece = comping(seed, **STEADY | {"bars": 8, "tempo_bpm": 110, "metre": Metre()} | wishes)
    write_performance(path, piece.performance, beats=piece.beats)
    return piece


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tunes")
    labels, lines = ["file,key"], []
    for seed in range(3):
        piece = write(folder / f"{seed}.mid", seed, hands="both", texture="alberti", upbeat_beats=0)
        labels.append(f"{seed}.mid,C major")
        beats = piece.beats
        timeline = {
            "beats": beats.times_s.tolist(),
            "places": beats.places.tolist(),
            "bass": [36, 40, 43, 45] * 8,
        }
        chords = [(time_s, chord.harte()) for time_s, chord in piece.chords]
        lines.append(json.dumps({"file": f"{seed}.mid", "end": 20, "chords": chords} | timeline))
    (folder / "labels.csv").write_text("\n".join(labels))
    (folder / "timeline.jsonl").write_text("\n".join(lines))
    return folder


def test_a_file_is_accompanied_on_its_own_bars_and_tracks(tmp_path):
    tune, output = tmp_path / "tune.mid", tmp_path / "out.mid"
    piece = write(tune, hands="tune", metre=Metre(3), upbeat_beats=1)
    [told] = json_lines("accompany", tune, "-o", output, "--chart", "C | F | G7")
    whole = read_performance(output)
    assert whole.part_names[-2:] == ("Bass", "Chords")
    assert len(whole.notes) == len(piece.performance.notes) + told["notes"]
    bass = whole.notes[whole.notes["part"] == whole.part_names.index("Bass")]
    firsts = np.searchsorted(bass["onset_s"], piece.bar_lines_s[:8] - 0.02)
    assert bass["onset_s"][firsts] == pytest.approx(piece.bar_lines_s[:8], abs=0.02)
    assert (bass["pitch"][firsts] % 12).tolist() == [0, 5, 7, 0, 5, 7, 0, 5]
    assert (
        api.accompany(tune, chart="C | F | G7").notes["pitch"].sum() == whole.notes["pitch"].sum()
    )


def test_the_api_accompanies_a_performance_by_ear():
    tune = comping(1, hands="tune", bars=12, tempo_bpm=100, metre=Metre(), **STEADY).performance
    assert api.accompany(tune).part_names == ("Player", "Bass", "Chords")
    with pytest.raises(api.SidemanError, match="Bar 2"):
        api.accompany(tune, chart="C | H7")


def test_a_left_hand_is_learned_from_a_players_files_if_they_have_one(tmp_path):
    for seed in range(3):
        write(tmp_path / f"{seed}.mid", seed, hands="tune")
    assert own_left_hand([tmp_path], "default", 0) is None
    for seed in range(3):
        write(tmp_path / f"{seed}.mid", seed, hands="both", texture="stride")
    hand, rng = own_left_hand([tmp_path], "lieder", 0), Random(0)
    assert sum(hand.draw(Metre(), 110, rng).is_oom_pah for _ in range(20)) >= 15
    assert hand.draw(Metre(2, is_compound=True), 80, rng).beats == 2


def test_both_models_can_be_trained_saved_and_opened(corpus, tmp_path):
    for make, kind in ((make_textures, Textures), (make_harmoniser, Harmoniser)):
        make(AccompanimentRecipe(), "own", [corpus]).save(tmp_path / "model")
        assert kind.load(tmp_path / "model").card.scores["edges"] > 50


def test_the_scores_put_sideman_above_holding_the_tonic(corpus):
    [report] = report_folders([corpus], Controls(), models(), None, 0)
    assert report.rows["Written"]["agreement"] == 1
    assert report.rows["The tonic, held"]["changes_a_bar"] == 0
    assert report.rows["Sideman, tempo given"]["fit"] > report.rows["The tonic, held"]["fit"]
    assert report.two_handed_answers > 0.5
