import json

import pytest

from sideman.models.files.model_file import read_card
from sideman.models.music.performance import Performance
from sideman.tools.synthetic.comping import comping
from sideman.trained.chord_models import SHIPPED_CHORDS_FILE
from sideman.trained.key_network import SHIPPED_KEY_FILE
from tests.cli import json_lines, refusal, sideman
from tests.music import saved, tune

QUICK_NETWORK = """
nodes = 16
population = 2
generations = 0
practice = [{ idiom = "struck", pieces = 4, share = 0.1 }]
arranged = [{ folders = ["songs"], arrangement = "comped", pieces = 4, share = 0.1 }]
trial = { steps = 2, window_frames = 32 }
final = { steps = 60, window_frames = 32, rate = 0.05 }
tuning = { steps = 3, window_frames = 32 }
"""


@pytest.fixture(scope="module")
def songs(tmp_path_factory):
    folder, lines = tmp_path_factory.mktemp("corpus") / "songs", []
    folder.mkdir()
    for number in range(6):
        song = comping(f"test {number}", hands="both", texture="block", loop_bars=4, bars=16)
        named = Performance(song.performance.notes, part_names=("Melody", "Piano"))
        line = {"file": saved(folder / f"{number}.mid", named).name, "end": named.end_s}
        line |= {"beats": song.beats.times_s.tolist(), "places": song.beats.places.tolist()}
        lines.append(line | {"chords": [(at_s, chord.harte()) for at_s, chord in song.chords]})
    (folder / "timeline.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return folder


def test_evaluate_scores_all_three_models_beside_their_peers(songs):
    (result,) = json_lines("evaluate", "chords", songs, "--loops", 2)
    scores = result["sets"]["songs"]
    chords, melody = scores["chords"], scores["melody"]
    # Templates name block chords as well, but the tune makes them waver.
    assert min(chords[method]["sevenths"] for method in ("Sideman", "templates, live")) > 0.85
    assert chords["Sideman"]["changes"] < chords["templates, live"]["changes"]
    assert melody["Sideman"]["f_measure"] > max(melody["top note"]["f_measure"], 0.9)
    assert scores["next_chord"]["sideman"] > 0.7 > scores["next_chord"]["no_change"]
    assert result["loops"]["third_round"] > 0.5


@pytest.mark.parametrize(
    ("kind", "recipe", "measure", "least"),
    [
        ("chords", QUICK_NETWORK, "major/minor", 0.3),
        ("hands", QUICK_NETWORK, "F-measure", 0.5),
        ("progressions", "loops = 8", "next chord", 0.5),
    ],
    ids=["chords", "hands", "progressions"],
)
def test_a_model_is_learned_from_a_folder(songs, tmp_path, kind, recipe, measure, least):
    (tmp_path / "recipe.toml").write_text(recipe)
    model = tmp_path / "mine.safetensors"
    (result,) = json_lines("train", kind, songs, "--recipe", tmp_path / "recipe.toml", "-o", model)
    assert result["scores"][f"validation {measure}, songs"] > least
    assert read_card(model).kind == kind


def test_the_shipped_network_is_adapted_and_then_scored(songs, tmp_path):
    (recipe := tmp_path / "recipe.toml").write_text(QUICK_NETWORK)
    model = tmp_path / "mine.safetensors"
    json_lines("train", "chords", songs, "--from", "shipped", "--recipe", recipe, "-o", model)
    assert read_card(model).corpora == [*read_card(SHIPPED_CHORDS_FILE).corpora, "songs"]
    assert "templates, live" in sideman("evaluate", "chords", songs, "--model", model).stdout


def test_what_cannot_be_scored_is_refused(songs, tmp_path):
    saved(tmp_path / "tune.mid", tune())
    assert "no chords in a timeline.jsonl" in refusal("evaluate", "chords", tmp_path)
    assert "is a key model" in refusal("evaluate", "chords", songs, "--model", SHIPPED_KEY_FILE)
