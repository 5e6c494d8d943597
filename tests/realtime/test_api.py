import asyncio
import re
from pathlib import Path

import numpy as np
import pytest

from sideman.realtime import api
from sideman.realtime.engine.engine import Engine
from sideman.trained.catalogue import find_style
from tests.music import cadence, saved

MANUAL = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_prints_what_its_comment_says(example, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "phrase.mid", cadence("D major", beat_s=0.12))
    exec(example, {})
    (promised,) = re.findall(r"print\(.*\)  # (.*)", example)
    assert capsys.readouterr().out.splitlines()[0] == promised


def test_the_same_seed_gives_the_same_answer():
    first, again, other = (api.answer(cadence(), seed=seed).notes.tolist() for seed in (1, 1, 2))
    assert first == again != other
    with pytest.raises(api.SidemanError, match="seed must be"):
        api.answer(cadence(), seed=-1)


async def test_events_run_from_ready_to_the_end_and_mistakes_raise():
    async with api.serve(midi={"api": "none"}) as sideman:
        with pytest.raises(api.SidemanError, match="from 0 to 127"):
            sideman.send(api.commands.PlayNote(pitch=300))
    first, *rest = [event async for event in sideman]
    assert first == sideman.server.ready
    assert first.page_url is None
    assert api.events.Status in map(type, rest)

    with pytest.raises(api.SidemanError, match="did you mean mqtt"):
        async with api.serve(mqt={}):
            pass


def test_a_style_may_be_a_path():
    assert (
        api.answer(cadence(), find_style("default")).notes.tolist()
        == api.answer(cadence()).notes.tolist()
    )


def test_fields_in_another_order_are_refused_and_not_taken_for_each_other():
    notes = cadence().notes[["pitch", "onset_s", "release_s", "velocity", "part"]]
    for wrong in (notes, notes.tolist()):
        with pytest.raises(api.SidemanError, match="dtype NOTE"):
            api.track_key(api.Performance(wrong))


@pytest.mark.parametrize(
    "note",
    [
        (0, 1, 128, 80, 0),
        (0, 1, 60, 0, 0),
        (0, 1, 60, 80, -1),
        (1, 0, 60, 80, 0),
        (0, np.inf, 60, 80, 0),
    ],
)
def test_an_impossible_note_is_refused(note):
    with pytest.raises(api.SidemanError, match="A note needs"):
        api.track_key(api.Performance(np.array([note], api.NOTE)))


async def test_a_server_that_cannot_go_on_ends_its_events_and_raises(monkeypatch):
    monkeypatch.setattr(Engine, "obey", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        async with asyncio.timeout(240), api.serve(midi={"api": "none"}) as sideman:
            for _ in range(10):
                sideman.send(api.commands.Cue())
            async for _ in sideman:
                pass
