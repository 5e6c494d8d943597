import socket
import subprocess
import time

import pytest

from sideman.tools.papers.gendalc.rivals import RIVALS
from tests.cli import SIDEMAN, json_lines, refusal, sideman
from tests.music import labelled_folder

SMALL = ("--population", 16, "--generations", 2, "--epochs", 10, "--retrainings", 2)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return labelled_folder(tmp_path_factory.mktemp("songs"))


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return tmp_path_factory.mktemp("made")


@pytest.fixture(scope="module")
def report(folder, made):
    files = ("-o", made / "best.safetensors", "--plot", made / "fitness.png")
    (report,) = json_lines("reproduce", "key", folder, *SMALL, *files, "--checkpoints", made / "c")
    return report


def test_the_report_has_every_table_for_both_conditions(report, made):
    for condition in ("as_written", "one_tonic"):
        errors = report["errors"][condition]
        assert errors.keys() == {"evolved", *RIVALS}
        assert errors["evolved"] == report["fitness_by_generation"][condition]["best"][-1]
        assert report["leaky_inputs"][condition].keys() == {"1", "2", "4", "6"}
        assert 0 < report["unseen_songs"][condition]["evolved"] < 1
        assert report["spread"]["errors"][condition]["elman"] > 0
    assert (made / "fitness.png").read_bytes().startswith(b"\x89PNG")
    assert not list((made / "c").iterdir())


def test_a_killed_run_resumes_to_the_same_report(report, folder, tmp_path):
    arguments = ["reproduce", "key", folder, *SMALL, "--checkpoints", tmp_path, "--workers", 1]
    with subprocess.Popen([SIDEMAN, *map(str, arguments)]) as process:
        while process.poll() is None and not list(tmp_path.glob("*.checkpoint")):
            time.sleep(0.01)
        process.kill()
    assert list(tmp_path.glob("*.checkpoint"))
    assert json_lines(*arguments) == [report]


def test_the_tables_stand_beside_the_papers(folder, tmp_path):
    arguments = (*SMALL, "--seeds", 2, "--main-only", "--checkpoints", tmp_path)
    printed = sideman("reproduce", "key", folder, *arguments).stdout
    for text in ("Table 1", "Table 2", "Table 3", "15.44%", "Pure toroid", "Always major"):
        assert text in printed


def test_inspect_shows_and_draws_the_saved_network(report, made):
    model = made / "best.safetensors"
    (shown,) = json_lines("inspect", model, "--plot", made / "topology.svg")
    assert shown["shape"] in report["shapes"]["one_tonic"]
    assert shown["card"]["scores"]["frames_wrong"] == report["errors"]["one_tonic"]["evolved"]
    assert "<svg" in (made / "topology.svg").read_text()


def test_inspect_knows_the_shipped_network_by_name():
    assert "Paths from input to output" in sideman("inspect", "key").stdout


def test_inspect_shows_and_draws_a_styles_strongest_edges(tmp_path):
    (shown,) = json_lines("inspect", "default", "--plot", tmp_path / "edges.png")
    assert shown["card"]["kind"] == "style"
    assert shown["strongest_edges"]["habits"]
    assert (tmp_path / "edges.png").read_bytes().startswith(b"\x89PNG")


def test_inspect_refuses_what_is_not_a_model(folder):
    assert "not a Sideman model" in refusal("inspect", folder / "labels.csv")


def test_a_folder_with_no_labels_is_refused(tmp_path):
    (labelled_folder(tmp_path) / "labels.csv").unlink()
    assert "labels.csv" in refusal("reproduce", "key", tmp_path)


def test_a_label_for_a_missing_file_is_refused(tmp_path):
    (labelled_folder(tmp_path) / "tune-004.mid").unlink()
    assert "tune-004.mid" in refusal("reproduce", "key", tmp_path)


def test_an_unreachable_cluster_is_refused(folder, tmp_path):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        arguments = ("--cluster", address, "--checkpoints", tmp_path)
        assert address in refusal("reproduce", "key", folder, *arguments)


def test_a_cluster_address_with_no_port_is_refused(folder, tmp_path):
    arguments = ("--cluster", "127.0.0.1", "--checkpoints", tmp_path)
    assert "HOST:PORT" in refusal("reproduce", "key", folder, *arguments)
