import json
import shutil

from sideman.realtime.midi_file.files import read_performance
from sideman.trained.catalogue import find_style
from sideman.trained.key_network import SHIPPED_KEY_FILE
from tests.cli import json_lines, refusal, sideman
from tests.music import cadence, labelled_folder, play, saved, together

VAMP = "D3+F4+A4+C5:4 G2+F4+B4+D5:4 " * 8


def test_a_folder_is_named_whole_and_a_bad_file_listed_at_its_end(tmp_path):
    saved(tmp_path / "b é.mid", together(cadence("F#m", 6), cadence("Eb", 4, start_s=24)))
    saved(tmp_path / "c.mid", play("r"))
    (tmp_path / "a.mid").write_text("not music")
    result = sideman("key", tmp_path, "--json")
    modulating, silent = map(json.loads, result.stdout.splitlines())
    assert (modulating["file"], modulating["key"]) == (str(tmp_path / "b é.mid"), "F# minor")
    last = modulating["timeline"][-1]
    assert (last.keys(), last["key"]) == ({"time", "key", "scale", "confidence"}, "Eb major")
    assert 24 < last["time"] < read_performance(tmp_path / "b é.mid").end_s + 1
    assert (silent["key"], silent["timeline"]) == (None, [])
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "a.mid" in result.stderr


def test_text_and_picture(tmp_path):
    music = saved(tmp_path / "$x.mid", cadence("Bb"))
    heading, stretch = sideman("key", music, "--plot", tmp_path / "keys.svg").stdout.splitlines()
    assert heading == f"{music}: Bb major"
    assert stretch.split()[1:3] == ["Bb", "major"]
    assert "Bb major" in (tmp_path / "keys.svg").read_text()


def test_a_scale_other_than_the_keys_own_is_shown(tmp_path):
    music = saved(tmp_path / "vamp.mid", play(VAMP))
    assert sideman("key", music).stdout.startswith(f"{music}: D minor (dorian)\n")


def test_a_damaged_model_is_refused(tmp_path):
    model = bytearray(SHIPPED_KEY_FILE.read_bytes())
    model[len(model) // 2] ^= 1
    (tmp_path / "model").write_bytes(model)
    music = saved(tmp_path / "a.mid", cadence())
    assert "damaged" in refusal("key", music, "--model", tmp_path / "model")


def test_evaluation_scores_the_network_beside_its_peers(tmp_path):
    folder = labelled_folder(tmp_path / "tunes" / "test", 6)
    saved(folder / "vamp.mid", play(VAMP))
    with (folder / "labels.csv").open("a") as labels:
        labels.write("vamp.mid,0,D,dorian,Vamp,vamp\n")
    (report,) = json_lines("evaluate", "key", folder, "--waits", "--generated", "3")
    tunes = report["sets"]["tunes"]
    assert tunes["pieces"] == 6
    assert tunes["sideman"]["accuracy"] > 0.8
    assert tunes["best_peer"]["accuracy"] == max(tunes["peer_accuracies"].values()) > 0.5
    assert report["mean"]["sideman"] == tunes["sideman"]
    assert (tunes["scales"]["dorian"]["pieces"], tunes["scales"]["major"]["pieces"]) == (1, 4)
    assert tunes["scales"]["dorian"]["accuracy"] > 0.7
    assert min(report["waits"].values()) > 0.6
    assert min(report["generated"].values()) > 0


def test_inspect_finds_shipped_models_and_the_players_own_styles(home):
    (home / "styles").mkdir()
    shutil.copy(find_style("irish"), home / "styles" / "My reels.safetensors")
    for name, kind in {"Key": "key", "classifier": "classifier", "my reels": "style"}.items():
        assert json_lines("inspect", name)[0]["card"]["kind"] == kind
