"""Link multicasts, so it is turned on only in a network namespace with nothing but loopback."""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from sideman.realtime.engine import commands, events
from tests.audience import play_and_cue, serving

WITH_LOOPBACK = ["sh", "-c", 'ip link set lo up && exec "$@"', "-"]
ISOLATED = ["unshare", "--map-root-user", "--net", *WITH_LOOPBACK]


def test_following_and_leading_a_second_peer():
    if not find_spec("aalink"):
        pytest.skip("sideman[link] is not installed")
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("a network namespace cannot be made")
    checks = Path(__file__).with_name("link_checks.py")
    options = ["-q", "-n0", "-pno:cacheprovider"]  # checks run at once would share one session
    command = [*ISOLATED, sys.executable, "-m", "pytest", *options, checks]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr


async def test_without_the_extra_one_sentence_says_how_to_get_it_and_the_music_goes_on(monkeypatch):
    monkeypatch.setitem(sys.modules, "aalink", None)
    async with serving() as (server, audience):
        server.submit(commands.SetControls({"pulse": "link"}))
        assert 'pip install "sideman[link]"' in (await audience.sees(events.Warned)).message
        play_and_cue(server)
        await audience.sees(events.Answered)
    assert sum(isinstance(event, events.Warned) for event in audience.events) == 1
