import asyncio
import logging
import re
import signal
import socket
import subprocess
from unittest.mock import AsyncMock
from urllib.parse import urlsplit

import amqtt.broker
import pytest

from sideman.models.errors import SidemanError
from sideman.realtime.config.output_settings import MqttSettings
from sideman.realtime.engine.commands import Cue, LockKey, Panic, PlayNote, SetControls, Stop
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.events import Cued, Notice, Ready, Status
from sideman.realtime.outputs.command_reader import read_text
from sideman.realtime.outputs.mqtt import output as mqtt
from sideman.tools.harness.processes import Mosquitto, eventually, find_program
from tests.conftest import require
from tests.publishing import BASS, BEAT, CHORD, Subscriber, built, heard, publishing

PASSWORD = "hunter2-secret"


@pytest.fixture
def station(running):
    return lambda **settings: running(publishing(built(mqtt=settings).outputs))


def online(running, port, *options, base="sideman"):
    subscriber = running(Subscriber(port, *options))
    subscriber.wait_for(f"{base}/status", online=True)
    return subscriber


@pytest.fixture(params=["mosquitto", "embedded"])
def url(request):
    return "embedded:0" if request.param == "embedded" else request.getfixturevalue("broker").url


def test_state_is_retained_events_are_not_and_commands_come_in(url, running):
    outputs = built(mqtt={"url": url, "base_topic": "a/b/"})
    port = urlsplit(outputs.mqtt_url).port
    with publishing(outputs.outputs, Ready(0.0, page_url="?token=secret")) as station:
        early = online(running, port, base="a/b")
        station.publish(Cued(1.0, "pause"))
        for event in (BEAT, CHORD, BASS, heard("F# minor")):
            station.publish(event)
        early.wait_for("a/b/key", key="F# minor", tonic="F#", mode="minor", confidence=0.75)
        assert early.wait_for("a/b/beat", place=2) and early.wait_for("a/b/part", part="bass")
        assert early.payloads("a/b/cue") == [{"type": "cue", "time": 1.0, "cause": "pause"}]

        late = online(running, port, base="a/b")
        late.wait_for("a/b/key", key="F# minor")
        late.wait_for("a/b/chord", name="F#m7/A")
        assert {topic for topic, _ in late.messages} == {"a/b/key", "a/b/chord", "a/b/status"}
        narrow = running(Subscriber(port, topic="a/b/key"))
        narrow.wait_for("a/b/key")
        assert len(narrow.messages) == 1

        late.publish("a/b/cue/set")
        assert station.command() == Cue()
        late.publish("a/b/set", '{"type": "lock_key", "key": "Gm"}')
        assert station.command() == LockKey("Gm")
        late.publish("a/b/controls/style/set", "jazz")
        assert station.command() == SetControls({"style": "jazz"})
        late.publish("a/b/lock_key/set", "x" * 5000)
        assert "4096 bytes" in late.wait_for("a/b/warning")["message"]
    early.wait_for("a/b/status", online=False)
    assert "secret" not in str(early.messages)


def test_a_retained_command_is_ignored(broker, station, running):
    running(Subscriber(broker.port)).publish("sideman/panic/set", "1", "-r", "-q", "1")
    started = station(url=broker.url)
    online(running, broker.port).publish("sideman/stop/set")
    assert started.command() == Stop()


def test_clearing_a_retained_command_is_no_command(url, running):
    outputs = built(mqtt={"url": url})
    with publishing(outputs.outputs) as station:
        sender = online(running, urlsplit(outputs.mqtt_url).port)
        sender.publish("sideman/panic/set", "1", "-r", "-q", "1")
        for topic in ("panic/set", "record/set", "new_song/set", "set", "controls/mute/set"):
            sender.publish(f"sideman/{topic}", "", "-r", "-q", "1")
        sender.publish("sideman/stop/set")
        assert station.commands_until(Stop()) == [Panic()]
    assert station.warnings == []


def test_a_broker_without_mqtt_5_is_used_but_not_for_empty_commands(station, running, monkeypatch):
    monkeypatch.setattr(mqtt, "PATIENCE_S", 1.0)
    older = built(mqtt={"url": "embedded:0", "base_topic": "host"})
    running(publishing(older.outputs))
    started = station(url=older.mqtt_url)
    sender = online(running, urlsplit(older.mqtt_url).port)
    sender.publish("sideman/record/set", "", "-q", "1")
    sender.publish("sideman/stop/set", "{}")
    assert started.commands_until(Stop()) == []
    assert started.warning("send {} or a value")
    assert len(started.warnings) == 1


def test_a_release_at_the_end_of_a_burst_is_not_lost(url, running):
    outputs = built(mqtt={"url": url})
    with publishing(outputs.outputs) as station:
        port = urlsplit(outputs.mqtt_url).port
        online(running, port).process.kill()
        lines = ['{"pitch": 60}', *['{"pitch": 61}'] * 2000, '{"pitch": 60, "velocity": 0}']
        command = ["mosquitto_pub", "-p", str(port), "-h", "127.0.0.1", "-t", "sideman/note/set"]
        subprocess.run([*command, "-l"], input="\n".join(lines), text=True, check=True, timeout=30)
        assert station.commands_until(PlayNote(60, 0))[0] == PlayNote(60)


def test_two_on_one_base_topic_both_warn_and_the_one_that_stays_is_online(broker, station, running):
    staying = station(url=broker.url)
    subscriber = online(running, broker.port)
    own = subscriber.payloads("sideman/status")[-1]["client"]
    with publishing(built(mqtt={"url": broker.url}).outputs) as leaving:
        assert staying.warning("Another Sideman") and leaving.warning("Another Sideman")
    eventually(lambda: not all(own["online"] for own in subscriber.payloads("sideman/status")))
    subscriber.wait_for("sideman/status", online=True, client=own)
    assert len(staying.warnings) == len(leaving.warnings) == 1


def test_a_broker_that_is_absent_and_then_restarted_gets_the_latest_state(
    broker, station, running, monkeypatch
):
    monkeypatch.setattr(mqtt, "STEADY_S", 0)
    broker.stop()
    started = station(url=broker.url)
    assert started.warning(f"No MQTT broker at {broker.url}")
    for outages, keys in enumerate((["C major"], ["G major", "D major", "B minor"]), 1):
        for key in keys:
            started.publish(heard(key))
        broker.start()
        with online(running, broker.port) as subscriber:
            subscriber.wait_for("sideman/key", key=keys[-1])
            subscriber.publish("sideman/cue/set")
            assert started.command() == Cue()
        eventually(lambda outages=outages: len(started.notices) == outages)
        broker.stop(signal.SIGKILL)
        eventually(lambda outages=outages: len(started.warnings) == outages + 1)
    assert started.notices == [f"Connected to the MQTT broker at {broker.url}."] * 2
    assert started.warnings[1:] == [f"Lost the MQTT broker at {broker.url}; still trying."] * 2


def test_a_refused_subscription_is_told_and_a_first_connection_is_no_news(station, monkeypatch):
    monkeypatch.setattr(mqtt, "STEADY_S", 0)
    monkeypatch.setattr(amqtt.broker.Broker, "add_subscription", AsyncMock(return_value=0x80))
    started = station(url="embedded:0")
    assert started.warning("refused a subscription")
    assert started.notices == []


def test_the_embedded_broker_cuts_off_a_subscriber_that_has_stalled(running):
    outputs = built(mqtt={"url": "embedded:0"})
    port = urlsplit(outputs.mqtt_url).port
    with publishing(outputs.outputs) as station:
        stalled = online(running, port)
        lively = online(running, port)
        sessions = outputs.outputs["MQTT"]._embedded.sessions
        stalled.process.send_signal(signal.SIGSTOP)
        try:
            for count in range(1, 301):  # far more than any system buffers
                station.publish(Notice(1.0, "x" * 50_000))
                eventually(lambda count=count: len(lively.messages) == 2 + count)
            eventually(lambda: len(sessions) == 2)  # Sideman's own, and the lively one
        finally:
            stalled.process.send_signal(signal.SIGCONT)


def test_a_frozen_broker_is_given_up_and_found_again(broker, station, running, monkeypatch):
    monkeypatch.setattr(mqtt, "KEEPALIVE_S", 1)
    started = station(url=broker.url)
    subscriber = online(running, broker.port)
    broker.freeze()
    assert started.warning("Lost the MQTT broker")
    started.publish(heard("E minor"))
    broker.process.send_signal(signal.SIGCONT)
    subscriber.wait_for("sideman/key", key="E minor")
    subscriber.wait_for("sideman/status", online=True)


def test_it_works_where_the_usual_loop_has_no_add_reader(broker, station, running, monkeypatch):
    class AsOnWindows(asyncio.SelectorEventLoop):
        def add_reader(self, *_):
            raise NotImplementedError

    monkeypatch.setattr(asyncio.get_event_loop_policy(), "new_event_loop", AsOnWindows)
    station(url=broker.url).publish(heard("A major"))
    assert online(running, broker.port).wait_for("sideman/key", key="A major")


class GuardedBroker(Mosquitto):
    """With TLS and a password."""

    def __init__(self, folder):
        self.folder = folder
        self.certificate = folder / "cert.pem"
        for command in (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem"
            " -out cert.pem -subj /CN=broker -addext subjectAltName=IP:127.0.0.1",
            f"mosquitto_passwd -c -b passwords piano {PASSWORD}",
        ):
            subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        super().__init__()

    def start(self):
        self.url = f"mqtts://127.0.0.1:{self.port}"
        (self.folder / "conf").write_text(
            f"user root\nlog_dest none\npassword_file passwords\nlistener {self.port} 127.0.0.1\n"
            "certfile cert.pem\nkeyfile key.pem\n"
        )
        self.process = subprocess.Popen([find_program("mosquitto"), "-c", "conf"], cwd=self.folder)
        eventually(self._answers)


def test_tls_and_a_password_that_is_never_shown(tmp_path, station, running, monkeypatch, caplog):
    require("mosquitto", "mosquitto_passwd", "openssl")
    caplog.set_level(logging.DEBUG)
    broker = running(GuardedBroker(tmp_path))
    trusting = {"ca_file": str(broker.certificate)}
    with_login = broker.url.replace("//", f"//piano:{PASSWORD}@")

    untrusting = station(url=with_login)
    assert untrusting.warning("certificate verify failed")
    broker.stop()
    mistaken = station(url=broker.url, username="piano", password=f"{PASSWORD}!", **trusting)
    assert mistaken.warning("No MQTT broker")
    broker.start()
    assert mistaken.warning("refused the login (Not authorized)")
    monkeypatch.setenv("SIDEMAN_MQTT_PASSWORD", PASSWORD)
    station(url=broker.url, username="piano", **trusting)
    login = ("--cafile", broker.certificate, "-u", "piano", "-P", PASSWORD)
    subscriber = online(running, broker.port, *login)

    shown = (untrusting.warnings, mistaken.warnings, subscriber.messages, caplog.text)
    assert PASSWORD not in str(shown)
    assert built(mqtt={"url": with_login}).mqtt_url == broker.url
    assert PASSWORD not in repr(MqttSettings(url=with_login, password=PASSWORD))


@pytest.mark.parametrize(
    "url",
    [
        f"http://piano:{PASSWORD}@studio",
        f"mqtt://piano:{PASSWORD}@studio:port",
        f"mqtt://piano:{PASSWORD}",
        f"mqtt://piano:12/{PASSWORD}@studio",
        f"mqtt://piano:[{PASSWORD}@studio",
        f"mqtt://:{PASSWORD}@studio",
        f"embedded:{PASSWORD}",
    ],
)
def test_a_bad_address_is_refused_without_quoting_it(url):
    with pytest.raises(SidemanError, match="MQTT") as refusal:
        built(mqtt={"url": url})
    assert PASSWORD not in str(refusal.value)


@pytest.mark.parametrize("topic", ["", "a/#", "a/+/b", "$SYS", "/a", "a\0"])
def test_a_base_topic_that_cannot_be_published_to_is_refused(topic):
    with pytest.raises(SidemanError, match="base_topic must be a topic"):
        built(mqtt={"url": "embedded:0", "base_topic": topic})


def test_the_embedded_broker_names_a_busy_port():
    with (
        socket.create_server(("127.0.0.1", 0)) as rival,
        pytest.raises(SidemanError, match="in use"),
    ):
        built(mqtt={"url": f"embedded:{rival.getsockname()[1]}"})


def test_home_assistant_is_told_of_the_device_and_again_when_it_restarts(broker, station, running):
    style = "a/#+ {{ x }}"
    started = station(url=broker.url, base_topic="studio/piano", home_assistant=True)
    subscriber = online(running, broker.port, base="studio/piano")
    for event in (BEAT, CHORD):
        started.publish(event)
    started.publish(Status(1.0, controls=Controls(style=style), styles=("jazz",)))
    subscriber.wait_for("studio/piano/status", time=1.0)

    topics = {topic for topic, _ in subscriber.messages}
    assert not any("{{" in topic for topic in topics)
    configs = {topic: subscriber.payloads(topic)[-1] for topic in topics if "/config" in topic}
    assert len({config["unique_id"] for config in configs.values()}) == len(configs) == 20
    for topic, config in configs.items():
        assert len(topic.split("/")) == 5
        assert config["availability_topic"] == "studio/piano/status"
        if topic.split("/")[1] == "button":
            assert read_text(config["command_topic"].split("/")[2], b"PRESS")
        elif "/controls/" in config.get("command_topic", ""):
            control = config["command_topic"].removeprefix("studio/piano/").removesuffix("/set")
            for value in config.get("options") or [config.get("payload_on", config.get("max"))]:
                assert read_text(control, str(value).encode())
        fields = re.findall(r"value_json\.(\w+)", config.get("value_template", ""))
        if fields:
            assert set(fields) <= subscriber.wait_for(config["state_topic"]).keys()
    (styles,) = (topic for topic in configs if "/style/" in topic)
    assert configs[styles]["options"] == ["jazz", style]

    sent = len(subscriber.payloads(styles))
    subscriber.publish("homeassistant/status", "online")
    eventually(lambda: len(subscriber.payloads(styles)) == sent + 1)
