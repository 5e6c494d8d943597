"""Sideman for other Python programs. A mistake in a file or setting raises `SidemanError`."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from sideman.models.errors import SidemanError
from sideman.models.listening import listener
from sideman.models.listening.analysis import Analysis, analyse
from sideman.models.listening.key.reading import KeyReading, KeyTimeline
from sideman.models.melody.improviser import Improviser
from sideman.models.melody.turn import AnswerControls as Controls
from sideman.models.music.chords import Chord
from sideman.models.music.keys import Key
from sideman.models.music.performance import NOTE, Performance
from sideman.models.music.timeline import Beat
from sideman.realtime import accompanying
from sideman.realtime.config.output_settings import WebSettings
from sideman.realtime.config.settings import Settings
from sideman.realtime.config.toml_file import convert_table
from sideman.realtime.engine import commands, events
from sideman.realtime.engine.opening import Opening
from sideman.realtime.engine.reply import reply_to
from sideman.realtime.midi_file import files as midi_file
from sideman.realtime.midi_file.track import MAX_HOURS
from sideman.realtime.outputs.command_reader import checked
from sideman.realtime.outputs.feed import EventQueue, Feed, Output
from sideman.realtime.server.cue_networks import cue_networks
from sideman.realtime.server.model_store import ModelStore
from sideman.realtime.server.server import Server
from sideman.trained.catalogue import DEFAULT_STYLE, load_style, style_names
from sideman.trained.chord_models import chord_network
from sideman.trained.key_network import key_network
from sideman.trained.time_network import time_network

__all__ = [
    "NOTE",
    "Analysis",
    "Beat",
    "Chord",
    "Controls",
    "Feed",
    "Key",
    "KeyReading",
    "KeyTimeline",
    "Output",
    "Performance",
    "Sideman",
    "SidemanError",
    "accompany",
    "answer",
    "commands",
    "events",
    "key_listener",
    "listen",
    "read_performance",
    "serve",
    "track_key",
    "write_performance",
]

File = str | os.PathLike[str]
Music = Performance | File

_USUAL_CONTROLS = Controls()
_RANGES = (("pitch", 0, 127), ("velocity", 1, 127), ("part", 0, np.inf))
_load_shipped_style = cache(load_style)


def read_performance(file: File) -> Performance:
    return midi_file.read_performance(Path(file))


def write_performance(file: File, performance: Performance) -> None:
    midi_file.write_performance(Path(file), _performance(performance))


def track_key(music: Music) -> KeyTimeline:
    """What the live server would publish for a whole performance."""
    return listener.track_key(_performance(music), key_network(), time_network())


def listen(music: Music) -> Analysis:
    """The same, with the beats and the chords."""
    return analyse(_performance(music), key_network(), time_network(), chord_network())


def key_listener() -> listener.KeyListener:
    """A tracker to be given MIDI messages one by one."""
    return listener.KeyListener(key_network(), time_network())


def answer(
    music: Music, style: File = DEFAULT_STYLE, seed: int = 0, controls: Controls = _USUAL_CONTROLS
) -> Performance:
    """One continuation of `music`, in a style given by its name or file."""
    if seed < 0:
        raise SidemanError(f"seed must be 0 or more, not {seed}.")
    load = _load_shipped_style if style in style_names() else load_style  # a file may change
    improviser = Improviser(load(os.fspath(style)), seed)
    return reply_to(_performance(music), improviser, cue_networks(), controls)


def accompany(
    music: Music, style: File = DEFAULT_STYLE, seed: int = 0, chart: str = "", key: str = ""
) -> Performance:
    """`music` with two more parts, Bass and Chords. A file's own bars are used if it keeps them."""
    controls = {"style": os.fspath(style), "chart": chart}
    asked = {"seed": seed, "key_lock": key, "controls": controls}
    settings = convert_table(asked, Settings, "accompany", over=Settings())
    if isinstance(music, Performance):
        tune, beats = _performance(music), None
    else:
        piece = midi_file.read_with_beats(Path(music))
        tune, beats = piece.performance, accompanying.written_beats(piece)
    opening = Opening(seed, settings.controls, 0.0, key or None, bool(key))
    return accompanying.accompany(tune, beats, opening, ModelStore(os.fspath(style)).models({}))


class Sideman(EventQueue):
    """A server, as `serve` gives it. Iterating gives its events, from `ready` on."""

    def __init__(self, settings: Settings, outputs: Mapping[str, Output]) -> None:
        super().__init__()
        self.server = Server(settings, outputs={**outputs, "Python": self})

    def send(self, command: commands.Command) -> None:
        """From any thread. What cannot be done is told as a warning."""
        self.server.submit(checked(command))

    def play(self, music: Music) -> None:
        """Perform it in the player's place, starting now."""
        self.server.play(_performance(music))

    async def run(self, feed: Feed) -> None:
        """As an output: passes events over to the caller's loop."""
        async for event in feed:
            self.put(event)
        self.end()


@asynccontextmanager
async def serve(
    outputs: Mapping[str, Output] | None = None, **settings: Any
) -> AsyncIterator[Sideman]:
    """Run the server on the present loop. Each keyword is a setting or section of the config.

    The player's own config is not read, and there is no page unless `web` is given.
    """
    defaults = Settings(web=WebSettings(enabled="web" in settings, open_browser=False))
    sideman = Sideman(convert_table(settings, Settings, "serve", over=defaults), outputs or {})

    async def watch() -> None:
        try:
            await sideman.server.wait()
        except Exception:
            sideman.end()  # or the caller would wait for events for ever
            raise

    async with sideman.server:
        watching = asyncio.create_task(watch())
        yield sideman
    await watching


def _performance(music: Music) -> Performance:
    if not isinstance(music, Performance):
        return read_performance(music)
    notes = music.notes
    if not isinstance(notes, np.ndarray) or notes.dtype.names != NOTE.names:
        raise SidemanError("A performance's notes must be a numpy array of dtype NOTE.")
    # The kernels index by pitch, unchecked; and in MIDI a velocity of 0 is a release.
    in_range = [(notes[field] >= least) & (notes[field] <= most) for field, least, most in _RANGES]
    in_time = (notes["onset_s"] >= 0) & (notes["onset_s"] <= notes["release_s"])
    if not np.all([*in_range, in_time, notes["release_s"] <= MAX_HOURS * 3600]):
        raise SidemanError(
            "A note needs a pitch from 0 to 127, a velocity from 1 to 127, a part from 0 up,"
            f" and 0 <= onset_s <= release_s <= {MAX_HOURS} hours."
        )
    return replace(music, notes=notes[np.argsort(notes["onset_s"], kind="stable")].astype(NOTE))
