"""Playing from the page, in Chromium and in Firefox."""

import signal
import time

import numpy as np
import pytest
from msgspec.structs import replace

from sideman.realtime.engine import events
from sideman.realtime.engine.commands import Cue, LockKey, PlayNote, SetControls, Sustain
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.events import AnswerNote, BeatHeard, PartPlanned, Status
from sideman.realtime.midi_file.files import read_performance
from sideman.tools.harness.processes import free_port
from tests import browsers
from tests.publishing import BEAT, CHORD, heard

G_MAJOR_CADENCE = ("gjl", "gk;", "thl", "gjl")  # G, C, D, G
G_MAJOR_PITCHES = [67, 71, 74, 67, 72, 76, 66, 69, 74, 67, 71, 74]
ROLL_SHOWS = """(() => {
  const { data } = roll.getContext("2d").getImageData(0, 0, roll.width, roll.height);
  const matches = (at) => given.every((level, part) => Math.abs(data[at + part] - level) < 8);
  return data.some((_, at) => at % 4 === 0 && matches(at));
})()"""
AMBER, GREEN, VIOLET, BLUE = (
    list(bytes.fromhex(own)) for own in ("f4b45f", "63d6c6", "b59cf7", "74aef2")
)

SIZES = [(320, 480), (320, 568), (375, 553), (568, 320), (667, 375), (844, 390), (768, 1024)]
SIZES += [(800, 600), (1000, 600), (1024, 768), (1240, 700), (1920, 1080)]
WAYS = {
    "listen": {"mute": True},
    "call": {"mute": False, "cue": "pause", "accompany": "auto"},
    "trade": {"mute": False, "cue": "bars"},
    "solo": {"mute": False, "cue": "solo"},
    "accompany": {"mute": False, "cue": "manual", "accompany": "always"},
}
LAYOUT_FAULTS = """(async () => {
  await document.fonts.ready;
  await new Promise(requestAnimationFrame);
  const box = (part) => part.getBoundingClientRect();
  const isCovered = (part) => {
    const { left, right, top, bottom } = box(part);
    const [x, y] = [(left + right) / 2, (top + bottom) / 2];
    const edges = [[left + 2, y], [right - 2, y], [x, top + 2], [x, bottom - 2]];
    return !edges.every((edge) => part.contains(document.elementFromPoint(...edge)));
  };
  const isCutOff = (part) => part.scrollWidth > part.clientWidth + 1;
  const isTiny = (part) => parseFloat(getComputedStyle(part).fontSize) * part.getScreenCTM().a < 10;
  const faulty = (all, test) => $$(all).filter((part) => part.checkVisibility() && test(part));
  const needed = ":is(nav, .cues, .time) button, #dials select, #hint, #key, #chord, #beat";
  return [
    ...$$(needed).filter((part) => !part.checkVisibility() && !part.closest("dialog, [hidden]")),
    ...faulty("button, select, textarea, .dial, #keyboard", isCovered),
    ...faulty("main, header, #key, #chord, #next, #beat, #measures, dd, #dials", isCutOff),
    ...faulty("main", (main) => main.scrollHeight > main.clientHeight + 1),
    ...faulty("#circle text", isTiny).slice(0, 1),
  ].map((part) => part.id || part.textContent.trim().slice(0, 20));
})()"""


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    with getattr(browsers, request.param)() as window:
        yield window


chromium_only = pytest.mark.parametrize("browser", ["chromium"], indirect=True)


def sounded(tab, count):
    """The next notes that the page starts. Two oscillators make each."""
    tab.sees("started.length >= 2 * given", count)
    carriers = tab.read("started.splice(0)")[::2]
    return [own | {"pitch": round(69 + 12 * np.log2(own["hertz"] / 440))} for own in carriers]


def pitches(notes):
    return [note["pitch"] for note in notes]


def answer(time_s, *notes, **fields):
    return events.Answered(time_s, 1, notes, "C major", "default", 60.0, time_s, **fields)


def test_a_whole_session(visit, serve, home):
    port = free_port()
    server = serve("--web-port", port)
    server.command("set", controls={"cue": "manual", "length_beats": 32})
    tab = visit(server.ready["page_url"])
    tab.shows("#hint", "then press Answer now")

    tab.click("#record")
    tab.shows("#record", "Recording")
    for chord in 2 * G_MAJOR_CADENCE:
        for way, wait_s in (("down", 0.2), ("up", 0)):
            for key in chord:
                tab.key(key, way)
            time.sleep(wait_s)
    tab.shows("#key", "G major")
    tab.shows("#chord", "G")
    tab.sees(ROLL_SHOWS, AMBER)
    assert not tab.read(ROLL_SHOWS, GREEN)
    assert pitches(sounded(tab, 24)) == 2 * G_MAJOR_PITCHES  # and the server's echo made no more

    server.command("set", controls={"accompany": "off"})
    server.wait_for("status", lambda status: status["controls"]["accompany"] == "off")
    tab.press("Enter")
    last = server.wait_for("answer")["notes"][-1]
    tab.sees(ROLL_SHOWS, GREEN)
    assert last["pitch"] in pitches(sounded(tab, 2))
    tab.shows("#turn", "Sideman answers")
    tab.sees("$('#lamps .lit')")
    tab.press("Escape")
    server.wait_for("panic")

    tab.click("#record")
    file = server.wait_for("take")["file"]
    assert sorted(read_performance(home / "takes" / file).notes["pitch"]) == sorted(
        2 * G_MAJOR_PITCHES
    )

    tab.click("#open-setup")
    server.process.send_signal(signal.SIGSTOP)
    try:
        tab.shows("#turn", "Waiting for Sideman")
        tab.shows("#setup .away", "nothing here can be changed")
        assert tab.read("$$('#setup :is(input, select)').every(own => own.closest('[inert]'))")
    finally:
        server.process.send_signal(signal.SIGCONT)
    tab.shows("#turn", "Your turn")
    tab.press("Escape")

    assert server.stop() == 0
    assert "Traceback" not in server.stderr
    tab.shows("#turn", "Waiting for Sideman")
    serve("--web-port", port)
    tab.click("#open-takes")
    tab.shows("#take-list", file)


@chromium_only
def test_each_way_sets_its_controls_and_hides_those_that_do_nothing(visit, station):
    tab = visit(station.url)
    dials = "$$('#dials :is([data-control], #chart)').filter(own => own.checkVisibility())"
    for way, hint, shown in (
        ("listen", "is muted", []),
        ("trade", "Play 4 bars", ["style", "trade_bars", "adventurousness", "chart"]),
        ("call", "then pause", ["style", "length_beats", "adventurousness"]),
        ("solo", "Play chords", ["style", "adventurousness", "chart"]),
        ("accompany", "Play a tune", ["style", "bass_level", "chords_level", "chart"]),
    ):
        tab.click(f"#ways [value={way}]")
        assert station.command() == SetControls(WAYS[way])
        station.publish(Status(1.0, controls=Controls(**WAYS[way])))
        tab.shows("#hint", hint)
        tab.shows("#turn", "Just listening" if way == "listen" else "Your turn")
        assert tab.read(f"{dials}.map(own => own.dataset.control ?? own.id)") == shown
    tab.click("#ways [value=solo]")
    assert station.command() == SetControls(WAYS["solo"] | {"accompany": "auto"})


def test_every_drag_of_a_knob_turns_it_as_far(visit, station):
    tab = visit(station.url)
    knob = "[data-control=length_beats]"
    x, y = tab.centre(f".dial:has({knob})")
    for beats in (8, 16, 24):
        tab.mouse((x, y), "down", *((x + step, y) for step in range(10, 50, 10)), "up")
        station.commands_until(SetControls({"length_beats": str(beats)}))
        assert tab.read("[$(given).value, String(getSelection())]", knob) == [str(beats), ""]


def test_a_control_that_was_clicked_leaves_the_keyboard_to_the_piano(visit, station):
    tab = visit(station.url)
    tab.key("a", "down")
    tab.click("#key-lock")
    assert [station.command().pitch, station.command()] == [60, PlayNote(60, 0)]
    tab.key("a", "up")
    tab.choose("#key-lock", "D dorian")
    assert station.command() == LockKey("D dorian")
    for control in (None, "#voice-sideman", "#ways [value=call]"):
        if control:
            tab.click(control)
        tab.press("Space", "Enter", "d")
        played = [Sustain(True), Sustain(False), Cue(), PlayNote(64, 84)]
        assert station.commands_until(PlayNote(64, 0)) == played


@chromium_only
def test_a_key_sounds_for_as_long_as_any_finger_holds_it(visit, station):
    tab = visit(station.url)
    key, is_lit = ".key[data-pitch='60']", "$(given).matches('.player')"
    tab.key("a", "down")
    tab.click(key)
    tab.press("Enter")
    assert station.commands_until(Cue()) == [PlayNote(60, 84)]
    # As the server tells it when a keyboard held that note already.
    for event in (events.NotePlayed(0.0, 60, 0), events.NotePlayed(0.0, 60, 84), CHORD):
        station.publish(event)
    tab.sees("$('#numeral').textContent")
    tab.read("new Promise(requestAnimationFrame)")
    assert tab.read(is_lit, key)
    tab.key("a", "up")
    assert station.command() == PlayNote(60, 0)
    tab.sees(f"!{is_lit}", key)


def test_everything_is_in_view_at_every_size(visit, station):
    tab = visit(station.url)
    station.publish(heard("G major"))
    station.publish(replace(heard("F# mixolydian", 9.0), major_probability=0.0, locked=True))
    station.publish(replace(CHORD, name="Bbm7b5/Ab", numeral="bviiø7"))
    station.publish(replace(BEAT, metre="12/8"))
    tab.shows("#metre", "12/8")
    faults = {}
    for size in SIZES:
        tab.resize(*size)
        for way in ("trade", "call"):  # which have the most controls
            station.publish(Status(9.0, controls=Controls(**WAYS[way]), recording="take.mid"))
            tab.sees("$('#way').value === given", way)
            faults[way, size] = tab.read(LAYOUT_FAULTS)
    assert {where: parts for where, parts in faults.items() if parts} == {}

    tab.resize(375, 553)
    tab.click("#open-setup")
    tab.centre("#spare #key-lock")
    assert len(set(tab.read("$$('#bindings [aria-pressed]').map(own => own.offsetLeft)"))) == 1


@chromium_only
def test_key_scale_chord_and_beat_are_shown(visit, station):
    tab = visit(station.url)
    for time_s, key in ((1.0, "C major"), (9.0, "A minor"), (9.3, "G major"), (20.0, "D dorian")):
        station.publish(replace(heard(key, time_s), locked=key == "D dorian"))
    station.publish(replace(CHORD, name="Bbm7b5/Ab", numeral="bvi7"))
    for own in (tab, visit(station.url)):
        own.shows("#key", "D dorian")
        own.shows("#harmony", "B♭m7♭5/A♭ ♭vi7 NEXT B7 V7")
        assert own.read("$$('#history li').map(own => own.textContent)") == ["G", "C"]
        assert own.read("[$('#key-lock').value, $('#circle .locked').textContent]") == [
            "D dorian",
            "Dm",
        ]
        dots = own.read("$$('.in-scale').map(own => own.dataset.pitch % 12)")
        assert set(dots) == {2, 4, 5, 7, 9, 11, 0}

    tab, lamps = own, "$$('#lamps i').map(own => own.className)"
    station.publish(BeatHeard(20.0, 2, "9/8", 20.0, beats_left=8))
    tab.shows("#beat", "9/8 20")
    tab.shows("#countdown", "Sideman in 3 bars")
    assert tab.read(lamps) == ["", "lit", ""]
    station.publish(answer(21.0, bars=1, is_bar_sure=False))
    tab.shows("#unsure-bar", "Unsure of the bar")
    station.publish(events.AnswerEnded(22.0, 1, interrupted=False))  # its last notes are rests
    station.publish(BeatHeard(23.0, 3, "4/4", 20.0, bar_confidence=0.3, beats_left=2))
    tab.shows("#countdown", "Your turn in 2")
    tab.shows("#metre", "4/4?")
    tab.hides("#unsure-bar")
    station.publish(BeatHeard(24.0, 4, "4/4", 400.0, beats_left=1))
    tab.hides("#countdown")  # as no beat follows


def test_sound_beat_and_roll_are_in_step(visit, station):
    tab = visit(station.url)
    tab.click("#hint")
    tab.press("a")
    tab.sees("started.splice(0).length")
    tab.read("""(() => {
      const pen = roll.getContext("2d");
      const { fillRect, roundRect, clearRect } = CanvasRenderingContext2D.prototype;
      const spy = (draw, note) => (...box) => (note(...box), draw.apply(pen, box));
      pen.clearRect = spy(clearRect, () => (window.drawn = { lines: [], notes: [] }));
      pen.fillRect = spy(fillRect, (left, top, width) => width === 1 && drawn.lines.push(left));
      pen.roundRect = spy(roundRect, (left) => drawn.notes.push(left));
    })()""")
    start_s = 1000.0
    station.publish(events.Notice(start_s + 1, "This sets the page's clock."))
    station.publish(BeatHeard(start_s, 1, "2/4", 20.0))  # so the next bar is 6 s away
    station.publish(answer(start_s, AnswerNote(start_s + 6, 9.0, 72, 90)))
    for part, pitch in (("bass", 36), ("chords", 55), ("click", 76), ("bass", 36)):
        station.publish(PartPlanned(start_s, part, (AnswerNote(start_s + 6, 9.0, pitch, 90),)))
    station.publish(PartPlanned(start_s, "click", (AnswerNote(start_s + 9, 0.1, 77, 80),)))
    notes = sounded(tab, 5)
    assert pitches(notes) == [72, 36, 55, 91, 84]  # the bass, told twice, is struck once
    heard_s = [note["heard_s"] - notes[0]["heard_s"] for note in notes]
    assert heard_s == pytest.approx([0, 0, 0, 0, 3], abs=0.03)
    tab.sees("""window.drawn?.notes.length >= 3 && drawn.notes.slice(-3).every(
      (left) => drawn.lines.some((line) => Math.abs(line - left) < 1))""")


@chromium_only
def test_a_note_that_is_moved_as_it_begins_is_struck_once(visit, station):
    tab = visit(station.url)
    tab.click("#hint")
    for onset_s, pitch in ((100.0, 48), (100.02, 48), (110.0, 50)):
        station.publish(PartPlanned(100.0, "bass", (AnswerNote(onset_s, 600.0, pitch, 90),)))
    tab.sees("started.at(-1)?.hertz > 140")
    assert pitches(sounded(tab, 2)) == [48, 50]


@chromium_only
def test_each_part_has_its_colour_and_stops_by_itself(visit, station):
    tab = visit(station.url)
    for part, pitch, colour in (("bass", 48, VIOLET), ("chords", 64, BLUE)):
        station.publish(PartPlanned(100.0, part, (AnswerNote(100.0, 600.0, pitch, 90),)))
        tab.sees(ROLL_SHOWS, colour)
        tab.sees("$(given)", f".key.{part}[data-pitch='{pitch}']")
    station.publish(PartPlanned(100.0, "bass", (), stopped=True))
    tab.sees("!$('.key.bass') && $('.key.chords')")


def test_a_tab_joins_an_answer_and_the_sound_outlives_it(visit, station):
    first = visit(station.url)
    first.click("#hint")
    notes = (
        AnswerNote(100.0, 1.0, 60, 90),
        AnswerNote(110.0, 600.0, 64, 90),
        AnswerNote(800.0, 1.0, 67, 90),
    )
    station.publish(answer(100.0, *notes))
    assert pitches(sounded(first, 2))[-2:] == [64, 67]
    station.publish(events.Notice(120.0, "Time passes."))
    first.shows("#messages", "Time passes.")

    second = visit(station.url)
    second.sees("$$('.key.answer').map(own => own.dataset.pitch).join() === '64'")
    second.click("#hint")
    assert pitches(sounded(second, 2)) == [64, 67]
    first.shows("#wake-sound", "Turn sound on")
    second.close()
    assert pitches(sounded(first, 2)) == [64, 67]
