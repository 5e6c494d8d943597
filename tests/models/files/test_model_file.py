import random

import numpy as np
import pytest
from safetensors.numpy import save_file

from sideman.models.errors import SidemanError
from sideman.models.files.model_file import (
    MAX_MODEL_BYTES,
    Card,
    read_card,
    read_model,
    write_model,
)

CARD = Card(kind="style", name="Valse é", recipe={"edges": 9}, seed=3, scores={"bits": 2.5})
ARRAYS = {"weights": np.arange(6, dtype="f4").reshape(2, 3).T, "edges": np.arange(4, dtype="i8")}


@pytest.fixture
def path(tmp_path):
    write_model(tmp_path / "my.safetensors", CARD, ARRAYS)
    return tmp_path / "my.safetensors"


def listed(arrays):
    return {name: (array.dtype, array.tolist()) for name, array in arrays.items()}


def test_a_model_opens_as_it_was_saved(path):
    card, arrays = read_model(path, "style")
    assert card == read_card(path) == CARD
    assert listed(arrays) == listed(ARRAYS)


def test_a_score_that_could_not_be_measured_does_not_spoil_the_model(path):
    write_model(path, Card(kind="key", name="", scores={"a": float("nan"), "b": 1.0}), ARRAYS)
    assert read_card(path).scores == {"b": 1.0}


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (None, "it has no card"),
        ({"card": '{"format_version": 1, "kind": "drummer"}'}, "made by a newer Sideman"),
        ({"card": '{"format_version": 2, "kind": "classifier"}'}, "made by a newer Sideman"),
        ({"card": '{"format_version": 3, "kind": "style"}'}, "made by a newer Sideman"),
        ({"card": '{"format_version": 2, "kind": "key", "name": ""}'}, "is a key model"),
        ({"card": '{"format_version": 1, "kind": "key", "name": ""}'}, "is a key model"),
        ({"card": '{"format_version": 1, "kind": "style", "name": ""}'}, "checksum is wrong"),
        ({"card": '{"x": ' + "[" * 100_000}, "is damaged"),
    ],
)
def test_another_file_is_refused_with_the_reason(path, header, cause):
    save_file({"weights": np.zeros(1)}, path, header)
    with pytest.raises(SidemanError, match=cause):
        read_model(path, "style")


def test_missing_and_oversized_models_are_refused(path):
    with pytest.raises(SidemanError, match="No such file"):
        read_card(path.with_name("absent"))
    with pytest.raises(SidemanError, match="it is a folder"):
        read_card(path.parent)
    with path.open("ab") as file:
        file.truncate(MAX_MODEL_BYTES + 1)
    with pytest.raises(SidemanError, match="256 MB limit"):
        read_card(path)


def test_damage_never_changes_the_numbers_unnoticed(path):
    rng, whole = random.Random(0), path.read_bytes()
    cuts = [whole[:length] for length in range(0, len(whole), 7)]
    slips = [
        whole[:at] + bytes([byte]) + whole[at + 1 :]
        for at in range(len(whole))
        for byte in (rng.randrange(256), whole[at] ^ 1, ord("\n"))
    ]
    for content in cuts + slips:
        path.write_bytes(content)
        try:
            _, arrays = read_model(path, "style")
        except SidemanError as error:
            assert "my.safetensors" in str(error) and "\n" not in str(error)
        else:  # only the card's words have changed
            assert [*listed(arrays).values()] == [listed(ARRAYS)[n] for n in ("edges", "weights")]
