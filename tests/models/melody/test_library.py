from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from sideman.models.errors import SidemanError
from sideman.models.files.model_file import Card, read_card, read_model, write_model
from sideman.models.hypernetwork.evolution import LibraryEvolution, TrainingSet, evolve
from sideman.models.hypernetwork.views import Examples, Views
from sideman.models.melody import judge
from sideman.models.melody.classifier import Classifier
from sideman.models.melody.features.candidates import PITCH, RHYTHM
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.melodies import Songbook
from sideman.models.melody.style import Style
from sideman.models.melody.training import predict_pitches, train_classifier, train_library
from sideman.trained.catalogue import CLASSIFIER_FILE, find_style, style_names
from tests.melodies import PHRASE, as_tune, improviser, shipped, wandering
from tests.melodies import cue as cue_of
from tests.music import play

FIXTURES = Path(__file__).parents[2] / "fixtures"


def songbook(count):
    return Songbook.of([as_tune(wandering(seed), work=str(seed)) for seed in range(count)])


def trained(book, **settings):
    return train_library(
        PITCH, book, book.pitches, LibraryEvolution(**settings), np.random.default_rng(0)
    )


@pytest.mark.parametrize("question", [PITCH, RHYTHM])
def test_every_view_keeps_to_its_values(question):
    """The kernels use values as addresses, unchecked."""
    rng = np.random.default_rng(0)
    notes = wandering(0, 3000)
    notes["pitch"][:1500] = rng.integers(128, size=1500)
    notes["onset_s"] = np.append(rng.choice([0, 0.01, 0.2, 40], 1500), np.full(1500, 0.25)).cumsum()
    notes["release_s"] = notes["onset_s"] + rng.choice([0, 0.25, 100], 3000)
    staff = as_tune(notes).staff()
    staff[row.KEY], staff[row.CHORD] = rng.integers(-1, 24, 3000), rng.integers(4096, size=3000)
    staff[row.NEXT_CHORD], staff[row.GOAL] = rng.integers(4096, size=3000), notes["pitch"][::-1]
    staff[row.METRE] = rng.choice([0, *range(2, 34)], 3000)
    candidates = np.arange(128) if question is PITCH else row.SPANS
    seen = question.examples(staff, np.arange(3000), candidates)
    for name, view in question.views.named.items():
        assert (seen.options if view.of_option else seen.contexts)[:, view.row].max() < len(
            view.labels
        ), name


def test_a_score_is_the_sum_of_the_matching_edges():
    library, staff = shipped("default").pitch, as_tune(wandering(1)).staff()
    seen = PITCH.examples(staff, np.array([40]), np.arange(60, 72))
    total = 0.0
    for shape in library.shapes:
        views = [PITCH.views.named[name] for name in shape]
        values = [
            seen.options[0, one.row, 7] if one.of_option else seen.contexts[0, one.row]
            for one in views
        ]
        total += library.weights[library.block(shape)].reshape(PITCH.views.sizes(shape))[*values]
    assert library.scores(seen)[0, 7] == pytest.approx(total, abs=1e-4)


def test_training_predicts_other_tunes_with_no_more_edges_than_allowed():
    book, unseen = songbook(30), as_tune(wandering(99, 300)).staff()
    library = trained(book, edges=500)
    assert np.count_nonzero(library.weights) == 500
    assert predict_pitches(library, unseen, book.pitches)[0].mean() < 2.5  # by chance, 3.3


@pytest.mark.parametrize(("works", "kept"), [(4, False), (5, True)])
def test_an_edge_must_be_found_in_enough_works(works, kept):
    rare = [as_tune(play("C4 F#4 " * 20).notes, work=f"rare {n % works}") for n in range(10)]
    common = [as_tune(wandering(seed), work=str(seed)) for seed in range(10)]
    library = trained(Songbook.of(rare + common), min_works=5)
    assert (library.weights[library.block(("solfa",))][row.SOLFA.index("fi")] != 0) == kept


def test_evolution_finds_a_shape_that_no_founder_has():
    views, rng = Views(), np.random.default_rng(0)
    for name in "abcd":
        views.context(name, range(2))
    views.option("x", range(2))
    contexts = rng.integers(2, size=(16_000, 4), dtype=np.uint8)
    options = np.tile(np.arange(2, dtype=np.uint8), (16_000, 1, 1))
    truths = (contexts[:, 0] ^ contexts[:, 2]).astype(np.int64)
    course = TrainingSet(
        views, lambda at: Examples(contexts[at], options[at], truths[at]), np.arange(16_000)
    )
    founders = {(name, "x"): 0.05 for name in "abcd"}
    library = evolve(course, founders, LibraryEvolution(generations=2), rng, lambda: None)
    assert any({"a", "c"} <= set(shape) for shape in library.shapes)
    assert (library.scores(course.examples(np.arange(100))).argmax(axis=1) == truths[:100]).all()


def test_the_classifier_tells_apart_sets_with_the_same_histogram():
    rising, falling = "C4 D4 E4 F4 G4 ", "G4 F4 E4 D4 C4 "
    sets = [[as_tune(play(text * 8).notes)] for text in (rising, falling)]
    card = Card(kind="classifier", name="", corpora=["rising", "falling"])
    classifier = train_classifier(sets, card, LibraryEvolution(), lambda: None)
    named = [classifier.classify(as_tune(play(text).notes).staff()) for text in (rising, falling)]
    assert named == [0, 1]


def test_auto_follows_the_player():
    player = improviser("auto")
    bebop = "C4 Eb4 E4 G4 Bb4 A4 Ab4 G4 F#4 A4 C5 Eb5 D5 Db5 C5 B4 Bb4"
    player.answer(cue_of(bebop.replace(" ", ":1/2 ") + " " + bebop.replace(" ", ":1/2 ")))
    assert player.style_name == "jazz"
    player.answer(cue_of("E4:2 G4 A4 G4:4 C5:2 B4 A4 G4:4"))
    assert player.style_name == "songs"


def test_ten_small_styles_ship_with_credits_and_only_common_edges():
    assert style_names() == [
        "default",
        "american",
        "blues",
        "irish",
        "jazz",
        "lieder",
        "pop",
        "scottish",
        "songs",
        "waltz",
    ]
    files = [*map(find_style, style_names()), CLASSIFIER_FILE]
    assert sum(file.stat().st_size for file in files) < 5e6
    for card in map(read_card, files):
        assert card.credits and card.recipe["evolution"]["min_works"] == 5


def test_a_stored_style_opens_whole_and_means_what_it_did(tmp_path):
    style = Style.load(FIXTURES / "style-1.safetensors")
    style.save(tmp_path / "again")
    (card, arrays), (same_card, same) = (
        read_model(path, "style") for path in (FIXTURES / "style-1.safetensors", tmp_path / "again")
    )
    assert replace(card, format_version=2) == same_card and arrays.keys() == same.keys()
    assert all(np.array_equal(arrays[name], same[name]) for name in arrays)
    staff = as_tune(play(PHRASE).notes).staff()
    assert predict_pitches(style.pitch, staff, np.arange(55, 80))[0].mean() == pytest.approx(
        4.354, abs=0.005
    )
    rhythms = RHYTHM.examples(staff, np.arange(14), row.SPANS)
    assert style.rhythm.scores(rhythms)[np.arange(14), rhythms.truths].mean() == pytest.approx(
        2.472, abs=0.005
    )


def test_a_style_of_format_2_opens_whole_with_its_judge_and_forms(tmp_path):
    style = Style.load(FIXTURES / "style-2.safetensors")
    style.save(tmp_path / "again")
    assert (tmp_path / "again").stat().st_size == (FIXTURES / "style-2.safetensors").stat().st_size
    assert style.card.format_version == 2 and style.forms.shape == (40, 10)
    staff = as_tune(play(f"{PHRASE} r:2 {PHRASE}").notes).staff()
    bits = predict_pitches(style.pitch, staff, np.arange(55, 80))[0].mean()
    measures = np.zeros((1, judge.MEASURES), np.float32)
    judge.measure(staff, 15, 30, measures[0])
    assert (bits, judge.realness(style.judge, measures)[0]) == pytest.approx(
        (2.003, 0.685), abs=0.005
    )


@pytest.mark.parametrize(
    "damage",
    [
        {
            "pitch/step/edges": np.array([[200]], np.uint8),
            "pitch/step/weights": np.ones(1, np.float16),
        },
        {
            "pitch/step/edges": np.array([[1]], np.uint8),
            "pitch/step/weights": np.full(1, np.nan, np.float16),
        },
        {"pitch/step/edges": np.ones((3, 2), np.float32)},
        {"pitch/step/weights": np.ones((2, 99), np.float16)},
        {"pitch/no-such-view/edges": np.zeros((1, 0), np.uint8)},
        {"pitch/opening interval from-2 degree-1/edges": np.zeros((4, 0), np.uint8)},
        {"forms": np.full((1, 10), 99, np.int8)},
        {"forms": np.zeros((0, 10), np.int8)},
        {"motifs/pitch": np.full(3, 300, np.float32)},
        {"motifs/tick": np.full(3, np.nan, np.float32)},
        {"motifs/key": np.zeros(2, np.float32)},
        {"pitch/mode/edges": np.zeros((1, 0), np.uint8)},
    ],
)
def test_a_damaged_style_is_refused(tmp_path, damage):
    card, arrays = read_model(FIXTURES / "style-1.safetensors", "style")
    write_model(tmp_path / "bad", card, {**arrays, **damage})
    with pytest.raises(SidemanError, match="damaged"):
        Style.load(tmp_path / "bad")


def test_a_classifier_survives_saving(tmp_path):
    classifier = Classifier.load(CLASSIFIER_FILE)
    classifier.save(tmp_path / "again")
    again = Classifier.load(tmp_path / "again")
    assert again.names == classifier.names
    assert np.array_equal(again.library.weights, classifier.library.weights)
