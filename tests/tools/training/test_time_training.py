import json

import numpy as np
import pytest
from typer.testing import CliRunner

from sideman.models.errors import SidemanError
from sideman.models.files.model_file import read_card
from sideman.models.listening.time import places
from sideman.models.music.timeline import Metre
from sideman.models.rnn.kernels.lanes import aligned_zeros
from sideman.realtime.midi_file.files import write_performance
from sideman.tools.cli import app
from sideman.tools.corpus.counted import Counted, read_counted
from sideman.tools.evaluation.time.scores import f_measure
from sideman.tools.synthetic.comping import comping
from sideman.tools.training.time import playing
from sideman.tools.training.time.examples import CountedSet, TimeExamples, WayOfPlaying, lesson
from tests.music import play, saved

RECIPE = """
nodes = 16
layers = 2
population = 2
generations = 0
comping_pieces = 2
trial = { steps = 1, window_frames = 8, batches = 1 }
final = { steps = 3, window_frames = 8, batches = 1 }
tuning = { steps = 2, window_frames = 16, batches = 1 }
"""


def waltz(seed=0):
    options = {"hands": "both", "upbeat_beats": 1, "drift": 0, "unevenness_s": 0, "swing": 0.5}
    return comping(seed, texture="oom-pah", metre=Metre(3), tempo_bpm=120, bars=12, **options)


def counted(played):
    return playing.padded(Counted.of(played.performance, played.beats))


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """A folder as a DAW would save it, with no labels but the files' own."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "recipe.toml").write_text(RECIPE)
    (folder := tmp_path / "mine").mkdir()
    for seed in range(3):
        played = waltz(seed)
        write_performance(folder / f"{seed}.mid", played.performance, beats=played.beats)
    return folder


def run(*arguments):
    result = CliRunner().invoke(app, [*arguments, "--json"], catch_exceptions=False)
    return json.loads(result.stdout)


def test_a_users_files_adapt_the_shipped_network_which_keeps_its_skill(mine):
    run("train", "time", "mine", "-o", "m", "--recipe", "recipe.toml", "--from", "shipped")
    card = read_card(mine.parent / "m")
    assert (card.kind, card.licence, card.corpora[-1]) == ("time", "CC BY-SA 4.0", "mine")
    found = run("evaluate", "time", "mine", "--model", "m", "--speed", "1.1", "--unevenness", "12")
    assert found["sets"]["mine"]["downbeat_f"] > 0.85
    assert found["mean"]["first_release_beat_f"] is None


def test_a_network_is_evolved_from_nothing(mine):
    made = run("train", "time", "mine", "-o", "m", "--recipe", "recipe.toml")
    assert 0 <= made["scores"]["validation downbeat F, mine"] < 0.85


def test_a_folder_with_no_time_signatures_is_refused(tmp_path):
    saved(tmp_path / "a.mid", play("C4 D4"))
    with pytest.raises(SidemanError, match="no piece with notes and a time signature"):
        read_counted(tmp_path, "mine")


@pytest.mark.parametrize(
    "variation",
    [
        lambda piece, rng: playing.with_rubato(piece, 1.0, rng),
        playing.with_tempo_change,
        playing.with_touch,
        playing.plain,
    ],
)
def test_an_onsets_place_in_the_bar_survives_any_timing(variation):
    rng, written = np.random.default_rng(0), counted(waltz())

    def named(piece):
        targets = lesson(piece, 40, 0.004, rng).targets
        return targets["outputs"][np.arange(40), targets["shares"][:, :2].argmax(axis=1)].tolist()

    bar = places.FIRST_BEATS[places.METRES.index(Metre(3))]
    assert named(written)[0] == (bar + 2) * places.TICKS_PER_BEAT
    assert named(variation(written, rng)) == named(written)


def test_the_loss_falls_along_its_gradient():
    rng = np.random.default_rng(0)
    examples = TimeExamples(
        [CountedSet([counted(waltz())], 1.0, WayOfPlaying(fastest=2, swing=0.3))]
    )
    loss = next(examples.batches(8, rng)).loss
    scores, nudge = rng.normal(size=(2, 8, places.OUTPUTS, examples.lanes)).astype("f4")
    gradient, spare = aligned_zeros(*scores.shape), aligned_zeros(*scores.shape)
    loss(scores, gradient)
    change = loss(scores + nudge / 50, spare) - loss(scores - nudge / 50, spare)
    assert 25 * change == pytest.approx((gradient * nudge).sum(), abs=0.1)


def test_each_label_matches_one_beat_within_70_ms():
    labelled_s, published_s = np.array([1.0, 2.0, 3.0]), np.array([0.95, 1.05, 2.08, 3.06, 4.0])
    assert f_measure(labelled_s, published_s) == 2 * 2 / 8
