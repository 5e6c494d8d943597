"""The real server, with real clients on loopback."""

import re
import shlex
import signal
import subprocess
from pathlib import Path

import aiohttp
from pythonosc.udp_client import SimpleUDPClient

from sideman.tools.harness.processes import eventually
from tests.music import cadence
from tests.publishing import OscReceiver, Subscriber

GUIDE = Path(__file__).parents[3] / "docs" / "other-apps.md"
SOFT_PEDAL = 67


async def test_every_client_gets_the_same_key_and_can_cue_an_answer(
    serve, broker, instrument, running, tmp_path
):
    piano, harmoniser, osc = instrument("Piano"), instrument("Harmoniser"), running(OscReceiver())
    config = tmp_path / "studio.toml"
    config.write_text(
        '[controls]\ncue = "manual"\n[controllers]\nenabled = true\nport = "Harmoniser"\n'
        f'[input]\nbindings = [{{ action = "cue", controller = {SOFT_PEDAL} }}]'
    )
    ports = ("--input", "Piano", "--output", "Piano", "--config", config)
    network = ("--mqtt", broker.url, "--osc", osc.address, "--osc-in", 0, "--web-port", 0)
    server = serve(*ports, *network)
    mqtt = running(Subscriber(broker.port))
    mqtt.wait_for("sideman/status", online=True)

    async with aiohttp.ClientSession() as session:
        page = await session.ws_connect(server.ready["page_url"] + "socket")
        messages = cadence("F# minor", beat_s=0.15).messages().tolist()
        piano.play((time_s, message) for time_s, *message in messages)
        change = server.wait_for("key", key="F# minor", changed=True)
        eventually(lambda: change in mqtt.payloads("sideman/key"))
        while await page.receive_json(timeout=30) != change:
            pass
        while (arguments := osc.arguments("/sideman/key"))[0] != "F# minor":
            pass
        assert round(arguments[3], 4) == change["confidence"]
        eventually(lambda: harmoniser.heard[-2:] == [(0xB0, 102, 6), (0xB0, 103, 127)])
        eventually(lambda: len(server.events("note")) == len(messages))

        for cue in (
            lambda: mqtt.publish("sideman/cue/set"),
            lambda: SimpleUDPClient("127.0.0.1", server.ready["osc_port"]).send_message(
                "/sideman/cue", []
            ),
            lambda: piano.send((0xB0, SOFT_PEDAL, 127), (0xB0, SOFT_PEDAL, 0)),
            lambda: server.command("cue"),
            lambda: page.send_json({"type": "cue"}),
        ):
            heard = len(piano.heard)
            if sending := cue():
                await sending
            answer = server.wait_for("answer")
            first = (0x90, answer["notes"][0]["pitch"], answer["notes"][0]["velocity"])
            eventually(lambda first=first, heard=heard: first in piano.heard[heard:])
            server.command("stop")
            server.wait_for("answer_end", number=answer["number"])
    assert server.events("warning") == []


def test_the_guides_mqtt_examples_and_the_last_will(serve, broker, running):
    server = serve("--mqtt", broker.url)
    mqtt = running(Subscriber(broker.port))
    mqtt.wait_for("sideman/status", online=True)
    for line in re.findall("^mosquitto_.*", GUIDE.read_text(), re.MULTILINE):
        subprocess.run([*shlex.split(line), "-p", str(broker.port)], check=True, timeout=30)
    server.wait_for("key", key="F# minor", locked=True)
    server.wait_for("status", lambda status: status["controls"]["adventurousness"] == 0.8)
    server.wait_for("key", locked=False)

    server.stop(signal.SIGKILL)
    mqtt.wait_for("sideman/status", online=False)
