"""Every benchmark runs and prints. How fast anything is, is no business of a test."""

import json

import pytest

from sideman.tools.commands.bench import Benchmark
from tests.cli import refusal, sideman
from tests.conftest import require

ON_JACK = {Benchmark.STAGE, Benchmark.COMMANDS, Benchmark.SOAK}
PARTS = [
    pytest.param(part, marks=[pytest.mark.xdist_group("jack")] if part in ON_JACK else [])
    for part in Benchmark
]


@pytest.mark.parametrize("part", PARTS)
def test_each_part_runs_and_prints_in_each_format(part, tmp_path):
    if part == Benchmark.STAGE:
        require("jackd", "jack_lsp", "jack_connect", "mosquitto", "mosquitto_sub")
    result = sideman("bench", part, "--tiny", "--json")
    assert result.returncode == 0, result.stderr
    tables = json.loads(result.stdout)["tables"]
    assert tables

    (tmp_path / "saved.json").write_text(result.stdout, encoding="utf-8")
    text, markdown = (
        sideman("bench", "--show", tmp_path / "saved.json", *flags).stdout
        for flags in ((), ("--markdown",))
    )
    for table in tables:
        assert {len(row) for row in table["rows"]} == {len(table["columns"])}
        assert any(isinstance(cell, float) for row in table["rows"] for cell in row)
        assert table["title"] in text
        assert f"## {table['title']}\n\n| {' | '.join(table['columns'])} |\n" in markdown


@pytest.mark.parametrize("content", ["", "{}", '{"tables": [1]}'])
def test_another_file_cannot_be_shown(content, tmp_path):
    (tmp_path / "other").write_text(content)
    assert "is not what" in refusal("bench", "--show", tmp_path / "other")
