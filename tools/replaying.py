"""Replaying a file, with its progress shown."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from sideman.realtime.config.settings import Settings
from sideman.realtime.engine.responder import Models, Opening
from sideman.realtime.midi_file.files import read_performance
from sideman.realtime.midi_file.track import PEDALS
from sideman.realtime.server.file_player import timed_messages
from sideman.realtime.server.model_store import ModelStore
from sideman.realtime.takes.replay import Replayed, replay_entries, replay_messages
from sideman.realtime.takes.take import Take
from sideman.tools.display.console import progress

Item = TypeVar("Item")

_PROGRESS_STEP = 2000


def settings_of(take: Take) -> Settings:
    opening = take.header.opening
    return Settings(seed=opening.seed, key_model=take.header.key_model, controls=opening.controls)


def replay_take(take: Take, settings: Settings, seed: int) -> Replayed:
    opening = replace(take.header.opening, seed=seed, controls=settings.controls)
    entries = _with_progress(take.entries, len(take.entries))
    return replay_entries(entries, opening, take.end_s, _models(settings))


def replay_file(path: Path, settings: Settings, seed: int) -> Replayed:
    # A file's parts are read without their channels, so nothing is filtered by channel.
    bindings = tuple(replace(binding, channel=None) for binding in settings.input.bindings)
    wiring = replace(settings.input, channels=(), bindings=bindings)
    bound = {binding.controller for binding in bindings if binding.controller is not None}
    messages = read_performance(path, controllers=(*PEDALS, *bound)).messages()
    timed = _with_progress(timed_messages(messages), len(messages))
    return replay_messages(timed, Opening(seed, settings.controls), wiring, _models(settings))


def _models(settings: Settings) -> Models:
    return ModelStore(settings.controls.style).models(settings.key_model)


def _with_progress(items: Iterable[Item], count: int) -> Iterator[Item]:
    with progress("Replaying", count) as advance:
        for number, item in enumerate(items, 1):
            yield item
            if number % _PROGRESS_STEP == 0:
                advance(_PROGRESS_STEP)
