"""What the player sees in the terminal."""

import asyncio
import sys
from collections.abc import Iterator

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from sideman.models.music.timeline import Metre
from sideman.realtime.engine import events
from sideman.realtime.outputs.feed import Feed

_REDRAW_S = 0.1
_BEAT_REDRAW_S = 0.01  # after the other outputs have told of the beat, yet in time to the eye
_BEAT_LAPSES_BEATS = 2
_BAR_CELLS = 20
_SURE = 0.5  # a less likely chord or beat is dimmed


class Log:
    """For a pipe or a file. Warnings go to stderr; with `warnings_only`, nothing else is said."""

    def __init__(self, warnings_only: bool) -> None:
        self._warnings_only = warnings_only

    async def run(self, feed: Feed) -> None:
        async for event in feed:
            if isinstance(event, events.Warned):
                print(event.message, file=sys.stderr, flush=True)
            elif not self._warnings_only:
                for line in (*_news(event), *_music(event)):
                    print(line, flush=True)


class LiveView:
    """The key, the chord, the beat and whose turn it is, redrawn in place beneath the news."""

    def __init__(self) -> None:
        self._key, self._status = events.KeyHeard(0.0), events.Status(0.0)
        self._chord = events.ChordHeard(0.0)
        self._beat: events.BeatHeard | None = None
        self._redraw: asyncio.TimerHandle | None = None
        self._beat_lapse: asyncio.TimerHandle | None = None

    async def run(self, feed: Feed) -> None:
        console = Console(markup=False, emoji=False, highlight=False)
        with Live(console=console, auto_refresh=False, redirect_stdout=False) as live:
            async for event in feed:
                if isinstance(event, events.Warned):
                    console.print(event.message, style="yellow")
                for line in _news(event):
                    console.print(line, soft_wrap=True)
                match event:
                    case events.KeyHeard():
                        self._key = event
                    case events.ChordHeard():
                        self._chord = event
                    case events.Status():
                        self._status = event
                    case events.BeatHeard():
                        self._show_beat(live, event)
                    case _:
                        continue
                self._redraw_within(live, _REDRAW_S)

    def _show_beat(self, live: Live, beat: events.BeatHeard | None) -> None:
        self._beat = beat
        if self._beat_lapse:
            self._beat_lapse.cancel()
        if beat:
            lapse_s = _BEAT_LAPSES_BEATS * 60 / beat.tempo_bpm
            self._beat_lapse = asyncio.get_running_loop().call_later(
                lapse_s, self._show_beat, live, None
            )
        self._redraw_within(live, _BEAT_REDRAW_S)

    def _redraw_within(self, live: Live, wait_s: float) -> None:
        loop = asyncio.get_running_loop()
        if self._redraw is None or self._redraw.when() > loop.time() + wait_s:
            if self._redraw:
                self._redraw.cancel()
            self._redraw = loop.call_later(wait_s, self._draw, live)

    def _draw(self, live: Live) -> None:
        self._redraw = None
        lines = (
            Text(),
            _key_line(self._key),
            _chord_line(self._chord),
            _beat_line(self._beat),
            _turn_line(self._status, self._beat),
            _ports_line(self._status),
        )
        live.update(Group(*lines), refresh=True)


def _news(event: events.Event) -> Iterator[str]:
    match event:
        case events.Ready():
            yield f"Sideman {event.version} is listening (seed {event.seed}). Ctrl-C stops it."
            if event.page_url:
                yield f"Page: {event.page_url}"
            if event.mqtt_url:
                yield f"MQTT: {event.mqtt_url}"
        case events.Notice():
            yield event.message
        case events.TakeSaved():
            yield f"Saved the take {event.file}."
        case events.Learned():
            yield f"Learned a control for {event.binding.action}."


def _music(event: events.Event) -> Iterator[str]:
    match event:
        case events.Ready():
            yield f"In: {', '.join(event.inputs) or 'none yet'}. Out: {event.output or 'none yet'}."
        case events.KeyHeard(changed=True):
            yield f"{event.time_s:8.1f} s  key: {event.key or 'none'} ({event.confidence:.0%})"
        case events.Answered():
            yield f"{event.time_s:8.1f} s  answer {event.number}: {len(event.notes)} notes"


def _key_line(heard: events.KeyHeard) -> Text:
    if heard.key is None:
        return Text("  No key yet: play something.", "dim")
    colour = "yellow" if heard.mode == "major" else "cyan"
    lit = round(_BAR_CELLS * heard.confidence)
    others = [own.key for own in heard.alternatives if own.probability >= 0.1]
    return Text.assemble(
        (f"  {heard.tonic} {heard.scale or heard.mode} ".ljust(16), f"bold {colour}"),
        ("━" * lit, colour),
        ("─" * (_BAR_CELLS - lit), "dim"),
        " locked" if heard.locked else f" {heard.confidence:4.0%}",
        (f"  or {', '.join(others)}" if others and not heard.locked else "", "dim"),
    )


def _chord_line(heard: events.ChordHeard) -> Text:
    if heard.name is None:
        return Text("  No chord", "dim")
    return Text.assemble(
        (f"  {heard.name:<13} ", "bold" if heard.confidence >= _SURE else "dim"),
        heard.numeral or "",
        (f"  next {heard.next.name}" if heard.next else "", "dim"),
    )


def _beat_line(beat: events.BeatHeard | None) -> Text:
    if beat is None:
        return Text("  No beat", "dim")
    places = range(1, Metre.parse(beat.metre).beats + 1)
    dots = " ".join("●" if place == beat.place else "○" for place in places)
    return Text.assemble(
        (f"  {dots:<13} ", "bold" if beat.confidence >= _SURE else "dim"),
        f"{beat.metre}  {beat.tempo_bpm:.0f} bpm",
    )


def _turn_line(status: events.Status, beat: events.BeatHeard | None) -> Text:
    controls, is_answering = status.controls, status.turn == "answering"
    flags = {
        "muted": controls.mute,
        "looping": controls.loop,
        "recording": status.recording,
        f"learning {status.learning}": status.learning,
    }
    whose, colour = ("Sideman", "magenta") if is_answering else ("Your turn", "green")
    beats_left = beat.beats_left if beat else None
    return Text.assemble(
        (f"  {whose:<14}", f"bold {colour}"),
        (f"{'you' if is_answering else 'Sideman'} in {beats_left}  " if beats_left else "", "bold"),
        (f"style {controls.style}, cue {controls.cue}", "dim"),
        *((f"  {flag}", "red") for flag, is_on in flags.items() if is_on),
    )


def _ports_line(status: events.Status) -> Text:
    inputs, output = ", ".join(status.ports.inputs) or "no keyboard", status.ports.output
    return Text(f"  {inputs} → {output or 'no synth'}", "dim", no_wrap=True, overflow="ellipsis")
