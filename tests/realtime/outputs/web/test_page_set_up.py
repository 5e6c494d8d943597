"""The page's settings, pedals, presets and takes."""

import os
import shutil
from pathlib import Path

import pytest

from sideman.realtime.engine import commands, events
from sideman.realtime.engine.commands import Connect, SetControls
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.events import Ports, Status
from sideman.realtime.midi_file.files import read_performance
from sideman.tools.harness.processes import free_port
from tests.browsers import chromium
from tests.publishing import built, publishing

TAKE = Path(__file__).parents[3] / "fixtures" / "take-1.mid"


@pytest.fixture(scope="module")
def browser():
    with chromium() as window:
        yield window


def test_a_pedal_is_learned_in_one_step_and_learning_is_never_unseen(visit, station):
    tab = visit(station.url)
    tab.click("#pedal")
    assert station.command() == commands.Learn("cue")
    station.publish(Status(1.0, learning="cue"))
    tab.shows("#learning", "Press a pedal or key for Answer now")
    tab.click("#cancel-learning")
    assert station.command() == commands.Learn(None)
    station.publish(Status(1.0))
    tab.hides("#learning")

    tab.click("#open-setup")
    tab.click("[aria-label='Learn Again']")
    tab.press("Escape")
    assert [station.command(), station.command()] == [
        commands.Learn("repeat"),
        commands.Learn(None),
    ]

    station.publish(Status(1.0, learning="downbeat"))  # as another app may ask
    tab.shows("#learning", "Downbeat")


def test_a_preset_is_replaced_only_when_asked_and_can_be_picked_again(visit, serve):
    server = serve("--web-port", 0)
    tab = visit(server.ready["page_url"])
    name = "[data-save=save_preset] input"
    tab.click("#open-setup")
    tab.fill(name, "Set")
    server.wait_for("status", preset="Set")
    tab.sees("$(given).value === ''", name)

    server.command("set", controls={"density": 1})
    tab.fill(name, "set")
    tab.click("#replace")
    server.wait_for("notice", lambda notice: "The earlier one" in notice["message"])

    server.command("set", controls={"density": 0})
    server.wait_for("status", preset=None)
    tab.sees("$('#preset').value === ''")
    tab.choose("#preset", "Set")
    assert server.wait_for("status", preset="Set")["controls"]["density"] == 1

    tab.fill(name, "ableton-live")
    tab.shows("#messages", "Sideman's own")
    tab.hides("#replace")


def test_a_refused_number_springs_back_with_a_plain_reason(visit, station):
    tab = visit(station.url)
    tab.click("#open-setup")
    field = "[data-control=channel]"
    for wrong in ("17", "1.5", "-"):
        tab.fill(field, wrong)
        tab.sees("$(given).value === '1'", field)
    tab.shows("#messages", "Channel must be a whole number from 1 to 16.")
    tab.fill(field, "3")
    assert station.command() == SetControls({"channel": 3})
    station.publish(Status(1.0, controls=Controls(channel=5)))
    tab.sees("$(given).value === '5'", field)


def test_every_setting_sends_what_sideman_takes(visit, station):
    """Each at both ends of its range, or with each of its choices."""
    tab = visit(station.url)
    offered = tab.read("""$$("[data-control]").map((own) => [
      own.dataset.control,
      own.options ? [...own.options].map(({ value }) => value)
        : own.min ? [own.min, own.max] : [own.type === "radio" ? own.value : true],
    ])""")
    for control, values in offered:
        for value in values:
            Controls().changed({control: value})
    parts = {name for name in Controls.__struct_fields__ if name.startswith(("bass", "chords"))}
    assert parts <= dict(offered).keys()
    tab.click("[data-command=downbeat]")
    tab.click("[data-control=click]")
    assert [station.command(), station.command()] == [
        commands.Downbeat(),
        SetControls({"click": True}),
    ]


def test_a_refused_chart_stays_to_be_mended(visit, station):
    station.publish(Status(1.0, controls=Controls(cue="solo")))
    tab = visit(station.url)
    tab.fill("#chart", "C | Xq")
    tab.shows("#chart-refusal", "Not in use. Bar 2 of the chart")
    station.publish(Status(2.0, "answering", Controls(cue="solo")))
    tab.shows("#turn", "Sideman answers")
    assert tab.read("$('#chart').value") == "C | Xq"

    tab.click("#chart")
    tab.read("$('#chart').select()")
    tab.page.keyboard.insert_text("C | F\nG | C")
    tab.press("Enter")
    assert station.command() == SetControls({"chart": "C | F\nG | C"})  # and no letter was a note
    station.publish(Status(3.0, controls=Controls(chart="C | F\nG | C")))
    tab.shows("#hint", "then pause")
    tab.centre("#chart")  # one that is in use is shown in every way
    tab.hides("#chart-refusal")


def test_the_ticked_inputs_are_those_that_sideman_hears_or_awaits(visit, station):
    def ticked():
        return tab.read("$$('#inputs :checked').map(own => own.value)")

    station.publish(Status(1.0, ports=Ports("jack", ("A",), available_inputs=("A", "B"))))
    tab = visit(station.url)
    tab.click("#open-setup")
    tab.click("#inputs [value=A]")
    tab.shows("#messages", "keeps one input")
    assert ticked() == ["A"]

    station.publish(
        Status(2.0, ports=Ports("jack", available_inputs=("B",), awaited_inputs=("A",)))
    )
    tab.shows("#inputs", "A unplugged")
    tab.click("#inputs [value=B]")
    assert station.command() == Connect(inputs=("A", "B"))
    assert ticked() == ["A"]


def test_every_take_is_listed_to_play_and_download(visit, station, home):
    for age, name in enumerate(("new.mid", "old #1.mid")):
        os.utime(shutil.copy(TAKE, home / name), (1e9 - age, 1e9 - age))
    tab = visit(station.url)
    tab.click("#record", times=2)
    tab.press("Enter")
    assert station.commands_until(commands.Cue()) == [commands.Record(True)]

    tab.click("#open-takes")
    tab.sees("$$('#take-list small').map(own => own.textContent).join() === 'new.mid,old #1.mid'")
    with tab.page.expect_download() as download:
        tab.click("#take-list li:last-child a")
    assert download.value.path().read_bytes() == TAKE.read_bytes()

    tab.click("#take-list button")
    tab.shows("#take-list button", "Stop")
    first = read_performance(TAKE).notes[0]
    assert tab.sees("started[0]?.hertz") == pytest.approx(
        440 * 2 ** ((int(first["pitch"]) - 69) / 12)
    )
    tab.click("#take-list button")
    tab.shows("#take-list button", "Play")
    tab.sees("!$('.key.player, .key.answer')")


def test_a_first_launch_shows_its_progress_until_sideman_is_ready(visit):
    port = free_port()
    outputs = built(web={"port": port})
    with publishing(outputs.outputs) as station:
        tab = visit(outputs.page_url)
        station.publish(events.Loading(0.0, 3, 9))
        tab.shows("#loading", "3 of 9")
    tab.read("new Promise(resume => setTimeout(resume, 200))")
    tab.shows("#turn", "Getting ready")
    with publishing(built(web={"port": port}).outputs):
        tab.shows("#turn", "Your turn")
        tab.hides("#loading")


def test_the_piano_plays_by_touch(visit, station):
    tab = visit(station.url)
    tab.resize(360, 640)
    tab.page.tap(".key[data-pitch='61']")
    assert [station.command().pitch, station.command()] == [61, commands.PlayNote(61, 0)]


def test_names_stay_text_and_the_keyboard_alone_reaches_the_set_up(visit, station):
    name = '<img src=x id=injected> "&amp;'
    ports = Ports("jack", (name,), name, (), (name,), (name, "Synth"))
    station.publish(Status(1.0, controls=Controls(style=name), ports=ports, presets=(name,)))
    tab = visit(station.url)
    station.publish(events.Warned(1.0, name))
    for place in ("#messages", "#style", "#preset", "#inputs", "#output", "#ports-summary"):
        tab.sees("$(given[0]).textContent.includes(given[1])", [place, name])
    assert not tab.read("$('#injected')")

    def tab_to(selector, key):
        for _ in range(60):
            if tab.read("$(given) === document.activeElement", selector):
                return tab.press(key)
            tab.press("Tab")
        pytest.fail(f"Tab never reaches {selector}")

    tab_to("#open-setup", "Enter")
    tab_to("#output", "ArrowDown")
    tab_to("[data-control=thru]", "Space")
    sent = [station.command(), station.command()]
    assert sent == [Connect(output="Synth"), SetControls({"thru": True})]
