"""The page in real Chromium."""

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from sideman.realtime.engine.commands import Connect, Learn, PlayNote, SetControls
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.events import Ports, Status, Warned
from sideman.realtime.midi_file.files import read_performance
from sideman.tools.harness.processes import PATIENCE_S, find_program, free_port
from tests.conftest import require
from tests.publishing import built, heard, publishing

OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
G_MAJOR_CADENCE = ("gjl", "gk;", "thl", "gjl")  # G, C, D, G
G_MAJOR_PITCHES = [67, 71, 74, 67, 72, 76, 66, 69, 74, 67, 71, 74]

# Notes what the page asks of the real audio engine.
WATCH_OSCILLATORS = """
window.started = [];
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (when) {
  started.push({ when, hertz: this.frequency.value, state: this.context.state });
  return start.call(this, when);
};
"""
ROLL_SHOWS = """(colour) => {
  const { data } = roll.getContext("2d").getImageData(0, 0, roll.width, roll.height);
  const matches = (at) => colour.every((level, part) => Math.abs(data[at + part] - level) < 8);
  return data.some((_, at) => at % 4 === 0 && matches(at));
}"""
AMBER, GREEN = [0xF4, 0xB4, 0x5F], [0x63, 0xD6, 0xC6]

expect.set_options(timeout=1000 * PATIENCE_S)


@pytest.fixture(scope="module")
def chromium():
    require("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_program("chromium"), args=OFFLINE_FLAGS
        )
        yield browser
        browser.close()


@pytest.fixture
def window(chromium, running):
    """A browser window, in whose tabs no script may fail."""
    errors = []

    def open_window(**options):
        context = running(chromium.new_context(**options))
        context.add_init_script(WATCH_OSCILLATORS)
        context.on("weberror", lambda error: errors.append(error.error))
        return context

    yield open_window
    assert errors == []


def visit(context, url):
    page = context.new_page()
    page.goto(url)
    expect(page.locator("#turn")).to_have_text("Your turn")
    return page


def play_chords(page, chords):
    for chord in chords:
        page.keyboard.press("+".join(chord), delay=220)


def test_a_whole_session(window, serve):
    port = free_port()
    server = serve("--web-port", port)
    server.command("set", controls={"length_beats": 32})  # long enough for the slowest browser
    context = window(viewport={"width": 1024, "height": 640})
    page = visit(context, server.ready["page_url"])

    page.get_by_label("on cue").check()
    page.get_by_role("button", name="Record").click()
    server.wait_for("status", lambda status: status["recording"])
    play_chords(page, 2 * G_MAJOR_CADENCE)
    expect(page.locator("#key")).to_have_text("G major")
    expect(page.locator("#circle .current")).to_have_text("G")
    page.wait_for_function(ROLL_SHOWS, arg=AMBER)
    assert not page.evaluate(ROLL_SHOWS, GREEN)
    # Two oscillators make a note, and the server's echo of it must not make another.
    assert len(page.evaluate("started.splice(0)")) == 2 * 2 * len(G_MAJOR_PITCHES)

    page.keyboard.press("Enter")
    notes = server.wait_for("answer")["notes"]
    page.wait_for_function(ROLL_SHOWS, arg=GREEN)
    carriers = page.evaluate("started")[::2][: len(notes)]
    pitches = [69 + 12 * np.log2(carrier["hertz"] / 440) for carrier in carriers]
    assert pitches == pytest.approx([note["pitch"] for note in notes[-len(pitches) :]], abs=0.01)
    assert {carrier["state"] for carrier in carriers} == {"running"}
    last_gap_s = carriers[-1]["when"] - carriers[-2]["when"]
    assert last_gap_s == pytest.approx(notes[-1]["time"] - notes[-2]["time"], abs=0.002)

    expect(page.locator("#turn")).to_have_text("Sideman answers")
    page.keyboard.press("Escape")
    server.wait_for("panic")

    other_tab = visit(context, server.ready["page_url"])
    expect(other_tab.locator("#key")).to_have_text("G major")
    page.get_by_role("slider", name="Adventurousness").press("End")
    server.wait_for("status", lambda status: status["controls"]["adventurousness"] == 1)
    expect(other_tab.get_by_role("slider", name="Adventurousness")).to_have_value("1")
    other_tab.close()

    page.get_by_role("button", name="Record").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download take").click()
    assert download.value.suggested_filename == server.wait_for("take")["file"]
    take = read_performance(download.value.path()).notes
    assert sorted(take["pitch"][take["part"] == 0]) == sorted(2 * G_MAJOR_PITCHES)

    assert server.stop() == 0
    assert "Traceback" not in server.stderr
    expect(page.locator("#turn")).to_have_text("Waiting for Sideman")
    server = serve("--web-port", port)
    expect(page.locator("#turn")).to_have_text("Your turn")
    page.get_by_role("button", name="Demo").click()
    server.wait_for("note")
    expect(page.get_by_role("button", name="Demo")).to_have_attribute("aria-pressed", "true")


def test_it_fits_a_phone_and_plays_by_touch(window, running):
    outputs = built(web={})
    station = running(publishing(outputs.outputs))
    station.publish(heard("Eb minor"))
    page = visit(window(viewport={"width": 360, "height": 640}, has_touch=True), outputs.page_url)
    expect(page.locator("#key")).to_have_text("E♭ minor")
    for part in ("#key", "#circle", "#roll", "#keyboard", "nav", ".primary"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)

    page.locator('.key[data-pitch="61"]').tap()
    assert [station.command().pitch, station.command()] == [61, PlayNote(61, 0)]
    station.publish(Status(1.0, "answering"))
    expect(page.locator("#turn")).to_have_text("Sideman answers")


def test_names_stay_text_and_the_keyboard_alone_reaches_the_set_up(window, running):
    name = '<img src=x id=injected> "&amp;'
    outputs = built(web={})
    station = running(publishing(outputs.outputs))
    ports = Ports("jack", (name,), name, (), (name,), (name, "Synth"))
    station.publish(Status(1.0, controls=Controls(style=name), ports=ports, presets=(name,)))
    page = visit(window(), outputs.page_url)
    station.publish(Warned(1.0, name))
    for place in ("#messages", "#style", "#preset", "#inputs", "#output", "#ports-summary"):
        expect(page.locator(place)).to_contain_text(name)
    assert page.locator("#injected").count() == 0

    def tab_to(control, key):
        for _ in range(60):
            if control.evaluate("control => control === document.activeElement"):
                return page.keyboard.press(key)
            page.keyboard.press("Tab")
        pytest.fail(f"Tab never reaches {control}")

    tab_to(page.get_by_role("button", name="Set up"), "Enter")
    tab_to(page.locator("#output"), "ArrowDown")
    tab_to(page.locator("[data-control=thru]"), "Space")
    page.get_by_label("Learn Panic").press("Enter")
    commands = [station.command() for _ in range(3)]
    assert commands == [Connect(output="Synth"), SetControls({"thru": True}), Learn("panic")]
