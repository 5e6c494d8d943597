from pathlib import Path

import pytest

from sideman.models.files.model_file import read_card, read_model
from sideman.models.rnn.topology import Layer
from sideman.tools.training import stages
from sideman.tools.training.fitting import TrainingSchedule, fit
from sideman.tools.training.key import pipeline as making
from sideman.tools.training.key.dataset import gather
from sideman.tools.training.key.recipe import KeyRecipe
from sideman.tools.training.workers import open_workers
from tests.cli import json_lines, refusal
from tests.music import labelled_folder, play, saved, tune

RECIPE = """
nodes = 16
layers = 1
population = 3
generations = 1
finalists = 2
members = 2
practice = [{ idiom = "loops", pieces = 4, share = 0.1 }]
trial = { steps = 10, window_frames = 32 }
run_off = { steps = 20, window_frames = 32 }
final = { steps = 150, window_frames = 32, rate = 0.03 }
tuning = { steps = 3 }
"""


@pytest.fixture(autouse=True)
def own_checkpoints(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "recipe.toml").write_text(RECIPE)


def test_a_network_evolved_on_a_users_folder_names_keys(tmp_path):
    labelled_folder(tmp_path / "mine")
    (made,) = json_lines("train", "key", "mine", "-o", "mine.model", "--recipe", "recipe.toml")
    assert made["scores"]["validation accuracy"] > 0.7
    (named,) = json_lines("key", saved(tmp_path / "a.mid", tune("Bbm")), "--model", "mine.model")
    assert named["key"] == "Bb minor"


def test_an_adapted_network_keeps_the_shipped_ones_skill_and_credits(tmp_path):
    labelled_folder(tmp_path / "mine", 2)
    json_lines("train", "key", "mine", "-o", "m", "--recipe", "recipe.toml", "--from", "shipped")
    card = read_card(tmp_path / "m")
    assert card.scores["validation accuracy"] > 0.8
    assert (card.licence, card.corpora[-1]) == ("CC BY-SA 4.0", "mine")
    assert any("When in Rome" in credit for credit in card.credits)


def test_a_network_of_the_first_format_is_adapted_and_learns_scales(tmp_path):
    labelled_folder(tmp_path / "mine", 2)
    (tmp_path / "recipe.toml").write_text(
        'practice = [{ idiom = "vamps", pieces = 30, share = 1 }]\n'
        "tuning = { steps = 150, window_frames = 48, rate = 0.02 }"
    )
    first = Path(__file__).parents[2] / "fixtures" / "key-1.safetensors"
    json_lines("train", "key", "mine", "-o", "m", "--recipe", "recipe.toml", "--from", first)
    vamp = saved(tmp_path / "vamp.mid", play("D3+F4+A4+C5:4 G2+F4+B4+D5:4 " * 8))
    assert json_lines("key", vamp, "--model", "m")[0]["scale"] in ("dorian", "mixolydian")
    assert read_card(tmp_path / "m").format_version == 2


def test_interrupted_training_resumes_to_the_same_weights(tmp_path, monkeypatch):
    layers = Layer("memory", 4, "gated", ("input",)), Layer("output", 14, "linear", ("memory",))
    recipe = KeyRecipe(practice=(), hand_built=layers, final=TrainingSchedule(6, window_frames=16))
    material = gather([labelled_folder(tmp_path / "mine", 4)], recipe)
    monkeypatch.setattr(stages, "_STAGE_STEPS", 2)
    path, firsts = tmp_path / "model", []

    def stopping_once(*arguments):
        firsts.append(arguments[-1].start)
        if len(firsts) == 2:
            raise InterruptedError
        return fit(*arguments)

    with open_workers(1, None) as workers:
        making.make_network(path, material, recipe, workers)
        unbroken = read_model(path, "key")[1]["weights"]
        monkeypatch.setattr(stages, "fit", stopping_once)
        with pytest.raises(InterruptedError):
            making.make_network(path, material, recipe, workers)
        making.make_network(path, material, recipe, workers)
    assert firsts == [0, 2, 2, 4]
    assert (read_model(path, "key")[1]["weights"] == unbroken).all()


def test_one_work_is_too_few(tmp_path):
    labelled_folder(tmp_path / "mine", 1)
    assert "at least two works" in refusal("train", "key", "mine", "-o", "new")
