import numpy as np
import pytest

from sideman.models.errors import SidemanError
from sideman.models.rnn.evolution import seeded_network
from sideman.models.rnn.network import Network
from sideman.models.rnn.topology import INPUT, OUTPUT, Layer, Topology
from sideman.tools.display.topology_shape import Mesh, shape_of
from sideman.tools.papers.gendalc.experiment import FOLDS, split_fold
from sideman.tools.papers.gendalc.rivals import RIVALS
from sideman.tools.papers.gendalc.songs import read_songs
from sideman.tools.papers.gendalc.training import Exam, training_batch
from sideman.tools.training.full_batch import train
from tests.music import labelled_folder, play, saved


@pytest.fixture(scope="module")
def songs(tmp_path_factory):
    return read_songs(labelled_folder(tmp_path_factory.mktemp("songs")))


def folder_of(folder, text, labels):
    """Four copies of some notes. The first has the given labels, and the last is left out."""
    rows = [f"a.mid,{label},Train " for label in labels]
    rows += ["b.mid,0,C,major,train", "c.mid,0,C,minor,train", "d.mid,0,C,major,test"]
    rows += ["e.mid,0,C,minor,test", "f.mid,0,C,minor,cue"]
    for name in "abcdef":
        saved(folder / f"{name}.mid", play(text, start_s=1))
    header = "file,start_seconds,tonic,mode,paper_role"
    (folder / "labels.csv").write_text("\n".join([header, *rows]))
    return folder


def test_each_eighth_holds_the_top_note_last_struck_and_its_key(tmp_path):
    notes = "D4 A3+F#4:1/2 r:1/2 G4:1/4 B4:1/4 A4:1/2"
    first, *others = read_songs(folder_of(tmp_path, notes, ["0,D,major", "2,E,minor"]))
    assert first.pitch_classes.tolist() == [2, 2, 6, 6, 7, 9]
    assert first.is_major.tolist() == [True] * 4 + [False] * 2
    assert first.on_one_tonic().pitch_classes.tolist() == [0, 0, 4, 4, 3, 5]
    assert [song.is_training for song in (first, *others)] == [True] * 3 + [False] * 2


def test_leaky_inputs_follow_the_papers_equation(songs):
    one_hot = songs[0].inputs(1)
    assert np.array_equal(one_hot, np.eye(12)[songs[0].pitch_classes])
    for leak in (2, 4, 6):
        expected = np.zeros(12)
        for struck, leaky in zip(one_hot, songs[0].inputs(leak), strict=True):
            expected = np.where(struck > 0, struck, np.maximum(expected - 1 / leak, 0))
            assert leaky == pytest.approx(expected, abs=1e-6)


def test_a_folder_of_too_few_songs_is_refused(tmp_path):
    with pytest.raises(SidemanError, match="too few labelled songs"):
        read_songs(labelled_folder(tmp_path, 3))


def test_training_windows_hold_every_frame_once(songs):
    batch = training_batch(songs[:5], 1)
    used = batch.shares[:, 0].T > 0
    heard = batch.inputs.argmax(axis=1).T[used]
    assert np.array_equal(heard, np.concatenate([song.pitch_classes for song in songs[:5]]))
    assert np.count_nonzero(used.any(axis=1) & (batch.continues == 0)) == 5


@pytest.mark.parametrize(("output", "wrong_when_major"), [(0.5, False), (0.499, True)])
def test_a_half_and_above_means_major(songs, output, wrong_when_major):
    constant = Network(Topology(12, (Layer(OUTPUT, 1, "linear", ()),)), np.float32([output]))
    wrong = sum(np.count_nonzero(song.is_major == wrong_when_major) for song in songs)
    assert Exam(songs * 2, 1).frames_wrong(constant) == 2 * wrong


@pytest.mark.parametrize("name", RIVALS)
def test_every_rival_learns_the_mode_at_one_tonic(songs, name):
    moved = [song.on_one_tonic() for song in songs]
    trained = train(seeded_network(RIVALS[name].topology, 0), training_batch(moved, 1), 200)
    exam = Exam(moved, 1)
    assert exam.frames_wrong(trained) / exam.frames < 0.35


def test_the_toroid_joins_the_c_major_chord_to_its_tones_and_keys_both_ways():
    layers = RIVALS["pure_toroid"].topology.layers
    shifts = {(layer.name, n.source): n.shifts for layer in layers for n in layer.links}
    for other, nodes in (("tones", {0, 4, 7}), ("keys", {0, 5, 7})):
        assert set(shifts["major", other]) == nodes
        assert {-shift % 12 for shift in shifts[other, "major"]} == nodes


def test_each_test_song_is_held_out_once_and_never_also_seen(songs):
    folds = [split_fold(songs, fold) for fold in range(FOLDS)]
    held_out = sorted(song.name for _, own in folds for song in own)
    assert held_out == sorted(song.name for song in songs if not song.is_training)
    assert all(len(seen) + len(own) == len(set(seen + own)) == len(songs) for seen, own in folds)


def test_the_shape_lists_paths_and_meshes():
    reads = {"a": (INPUT,), "b": ("a", "d"), "c": ("b",), "d": ("c",), OUTPUT: ("a", "c", "d")}
    shape = shape_of(Topology(2, tuple(Layer(n, 1, "linear", own) for n, own in reads.items())))
    assert shape.paths == {1: 1, 3: 1, 4: 1}
    (mesh,) = shape.meshes
    assert sorted(mesh.layers) == ["b", "c", "d"]
    assert mesh == Mesh(mesh.layers, shortest_loop=3, from_input=2, to_output=1)
