import re
import shutil
import socket
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
import psutil
import pytest
from yarl import URL

from sideman.models.errors import SidemanError
from sideman.realtime.config.settings import Settings
from sideman.realtime.engine import commands
from sideman.realtime.engine.commands import Cue, PlayNote, Stop
from sideman.realtime.engine.events import (
    Answered,
    AnswerEnded,
    AnswerNote,
    Notice,
    PartPlanned,
    Status,
    TakeSaved,
)
from sideman.realtime.outputs.web import site, sockets
from sideman.tools.harness.processes import eventually
from tests.audience import serving
from tests.publishing import built, heard, publishing

TAKE = Path(__file__).parents[3] / "fixtures" / "take-1.mid"


@asynccontextmanager
async def visiting(takes_folder=None, **web):
    outputs = built(web=web, takes_folder=takes_folder)
    link = urlsplit(outputs.page_url)
    with publishing(outputs.outputs) as station:
        station.link = link
        async with aiohttp.ClientSession(f"http://127.0.0.1:{link.port}") as browser:
            yield station, browser


async def status_of(browser, path, **headers):
    async with browser.get(URL(path, encoded=True), headers=headers) as response:
        return response.status


async def json_of(browser, path):
    async with browser.get(path) as response:
        return await response.json()


async def next_event(client, kind):
    while (event := await client.receive_json(timeout=20))["type"] != kind:
        pass
    return event


async def test_a_late_socket_gets_the_latest_state_and_then_what_follows():
    async with visiting() as (station, browser), browser.ws_connect("/socket") as early:
        station.publish(heard("D major"))
        station.publish(heard("B minor"))
        while (await next_event(early, "key"))["key"] != "B minor":
            pass
        async with browser.ws_connect("/socket") as late:
            state = [await late.receive_json() for _ in range(3)]
            assert [event["type"] for event in state] == ["ready", "status", "key"]
            assert state[-1]["key"] == "B minor"
            station.publish(heard("E minor"))
            assert await late.receive_json() == await early.receive_json()


async def test_a_late_tab_is_told_the_notes_that_are_still_to_be_heard():
    over, held, dropped, new = (AnswerNote(time_s, 2.0, 60, 80) for time_s in (10, 13, 15, 16))
    async with visiting() as (station, browser), browser.ws_connect("/socket") as early:
        await early.receive()
        for event in (
            PartPlanned(10.0, "bass", (over, held, dropped)),
            PartPlanned(10.0, "chords", (held,)),
            Answered(10.0, 1, (held,), None, "default", 100.0),
            PartPlanned(14.0, "bass", (new,)),
            PartPlanned(14.0, "chords", (), stopped=True),
            AnswerEnded(14.0, 1, interrupted=True),
        ):
            station.publish(event)
        await next_event(early, "answer_end")
        async with browser.ws_connect("/socket?catch_up") as late:
            missed = await late.receive_json()
    onsets = [(part, note["time"]) for part, notes in missed["notes"].items() for note in notes]
    assert onsets == [("bass", 13), ("bass", 16)]
    assert missed["time"] > 14


async def test_a_socket_that_closes_under_a_held_key_releases_it():
    async with visiting() as (station, browser):
        async with browser.ws_connect("/socket") as client:
            await client.send_json({"type": "note", "pitch": 60, "velocity": 80})
        assert [station.command(), station.command()] == [PlayNote(60, 80), PlayNote(60, 0)]


async def test_bad_messages_are_refused_to_their_sender_alone():
    async with visiting() as (station, browser), browser.ws_connect("/socket") as client:
        for message, reason in (("cue", "JSON object"), (" " * 5000, "4096 bytes")):
            await client.send_str(message)
            assert reason in (await next_event(client, "warning"))["message"]
        await client.send_json({"type": "stop"})
        assert station.command() == Stop()
        assert station.warnings == []
        await client.send_str(" " * 70_000)
        async for _ in client:
            pass
        assert client.close_code == aiohttp.WSCloseCode.MESSAGE_TOO_BIG


async def test_too_frequent_messages_are_refused():
    async with visiting() as (_, browser), browser.ws_connect("/socket") as client:
        for _ in range(200):
            await client.send_json({"type": "record"})
        assert "10 a second" in (await next_event(client, "warning"))["message"]


async def test_there_is_a_limit_to_open_sockets(monkeypatch):
    monkeypatch.setattr(sockets, "MOST_SOCKETS", 1)
    async with visiting() as (_, browser), browser.ws_connect("/socket") as first:
        await first.receive()
        with pytest.raises(aiohttp.WSServerHandshakeError, match="503"):
            await browser.ws_connect("/socket")


async def test_a_stalled_socket_is_cut_off_and_holds_up_no_other():
    async with visiting() as (station, browser):
        stalled, lively = [await browser.ws_connect("/socket") for _ in range(2)]
        await stalled.send_json({"type": "note", "pitch": 60})
        assert station.command() == PlayNote(60)
        for _ in range(300):  # far more than any system buffers
            station.publish(Notice(1.0, "x" * 100_000))
            await next_event(lively, "notice")
        await lively.send_json({"type": "cue"})
        assert station.commands_until(Cue()) == [PlayNote(60, 0)]


async def test_a_foreign_host_is_refused():
    async with visiting() as (station, browser):
        port = station.link.port
        assert await status_of(browser, "/", Host=f"localhost:{port}") == 200
        for host in ("evil.example", f"localhost.evil.example:{port}", "192.0.2.7", "[", "a:b"):
            for path in ("/", "/session", "/socket"):
                assert await status_of(browser, path, Host=host) == 403, host


async def test_a_foreign_origin_cannot_open_the_socket():
    async with visiting() as (station, browser):
        own = f"http://127.0.0.1:{station.link.port}"
        async with browser.ws_connect("/socket", origin=own) as client:
            assert (await client.receive_json())["type"] == "ready"
        for origin in ("http://evil.example", "null", "http://127.0.0.1:1", f"{own}.evil.example"):
            with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                await browser.ws_connect("/socket", origin=origin)


def test_everything_listens_on_loopback():
    outputs = built(web={}, osc={"listen": "0"}, mqtt={"url": "embedded:0"})
    ports = {urlsplit(outputs.page_url).port, urlsplit(outputs.mqtt_url).port, outputs.osc_port}
    bound = [connection.laddr for connection in psutil.Process().net_connections()]
    assert {(ip, port) for ip, port in bound if port in ports} == {("127.0.0.1", p) for p in ports}
    assert not Settings().web.lan
    assert not Settings().osc.listen


async def test_the_local_network_needs_the_token_of_the_link(home):
    async with visiting(lan=True) as (station, browser):
        query = station.link.query
        assert re.fullmatch("token=[0-9a-f]{32}", query)
        assert await status_of(browser, f"/?{query}", Host="192.168.1.20") == 200
        assert await status_of(browser, f"/?{query}", Host="evil.example") == 403
        for path in ("/", "/session", "/socket", "/takes", "/takes/a.mid"):
            for wrong in ("", "?token=", "?token=%C3%A9", f"?{query[:-1]}"):
                assert await status_of(browser, path + wrong) == 403
        async with browser.ws_connect(f"/socket?{query}") as client:
            assert (await client.receive_json())["type"] == "ready"
    async with visiting(lan=True) as (restarted, _):
        assert restarted.link.query == query
    assert (home / "page-token").stat().st_mode & 0o077 == 0


async def test_takes_of_an_earlier_run_are_listed_and_played_but_not_one_being_recorded(home):
    async with serving() as (server, audience):
        for pitch in (60, 62):
            server.submit(commands.Record())
            await audience.sees(Status, lambda status: status.recording)
            server.submit(PlayNote(pitch))
            server.submit(commands.Record())
            await audience.sees(TakeSaved)
    first, second = (event.file for event in audience.events if isinstance(event, TakeSaved))
    async with visiting(home / "takes") as (station, browser):
        assert [take["file"] for take in await json_of(browser, "/takes")] == [first, second]
        take = await json_of(browser, f"/takes/{second}/notes")
        ((_, _, pitch, velocity, part),) = take["notes"]
        assert (pitch, velocity, take["parts"][part]) == (62, 80, "Player")
        async with browser.ws_connect("/socket") as client:
            station.publish(Status(1.0, recording=second))
            while not (await next_event(client, "status"))["recording"]:
                pass
        assert [take["file"] for take in await json_of(browser, "/takes")] == [first]


async def test_a_take_is_played_with_its_answers(tmp_path):
    shutil.copy(TAKE, tmp_path)
    (tmp_path / "cut.mid").write_bytes(TAKE.read_bytes()[20:])
    async with visiting(tmp_path) as (_, browser):
        take = await json_of(browser, f"/takes/{TAKE.name}/notes")
        assert {take["parts"][part] for *_, part in take["notes"]} == {"Player", "Sideman"}
        assert await status_of(browser, "/takes/cut.mid/notes") == 422


async def test_only_the_page_and_takes_can_be_fetched(tmp_path):
    takes = tmp_path / "takes"
    takes.mkdir()
    (takes / "other.mid").write_bytes(b"MThd")
    for path in (tmp_path / "secret.mid", takes / 'é "1" #.mid'):
        shutil.copy(TAKE, path)
    async with visiting(takes) as (_, browser):
        async with browser.get("/takes/%C3%A9%20%221%22%20%23.mid") as response:
            assert await response.read() == TAKE.read_bytes()
            assert response.content_disposition.filename == 'é "1" #.mid'
        outside = ("..%2Fsecret.mid", "../secret.mid", f"{tmp_path}/secret.mid", "other.mid")
        for path in (
            *(f"/takes/{name}" for name in outside),
            "/../site.py",
            "/js/..%2F..%2Fsite.py",
        ):
            assert await status_of(browser, path) == 404, path


async def test_the_page_may_load_nothing_from_elsewhere_and_cannot_be_framed():
    async with visiting() as (_, browser), browser.get("/") as response:
        policy = response.headers["Content-Security-Policy"]
        assert "default-src 'self'" in policy
        assert "frame-ancestors 'none'" in policy


def test_a_busy_usual_port_is_passed_over_but_a_chosen_one_is_an_error(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as rival:
        busy = rival.getsockname()[1]
        monkeypatch.setattr(site, "USUAL_PORT", busy)
        assert urlsplit(built(web={"port": None}).page_url).port != busy
        with pytest.raises(SidemanError, match=f"Cannot listen on 127.0.0.1:{busy} for the page"):
            built(web={"port": busy})


def test_the_browser_is_sent_to_the_link_and_kept_off_stdout(tmp_path, monkeypatch, capfd):
    opened, browser = tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho chatter\necho "$1" > "{opened}"\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    outputs = built(web={"open_browser": True})
    with publishing(outputs.outputs):
        assert eventually(lambda: opened.exists() and opened.read_text()) == f"{outputs.page_url}\n"
    assert capfd.readouterr().out == ""
