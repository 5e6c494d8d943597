"""Replaying a file, with its progress shown."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from msgspec.structs import asdict, replace

from sideman.models.music import midi
from sideman.models.music.midi import PEDALS
from sideman.realtime.config.settings import Settings
from sideman.realtime.config.toml_file import convert_table
from sideman.realtime.engine.commands import SetControls
from sideman.realtime.engine.opening import Models, Opening
from sideman.realtime.engine.output.sinks import Entry
from sideman.realtime.midi_file.files import read_performance
from sideman.realtime.server.file_player import timed_messages
from sideman.realtime.server.model_store import ModelStore
from sideman.realtime.takes.replay import Replayed, replay_entries, replay_messages
from sideman.realtime.takes.take import Take
from sideman.tools.display.console import complain, progress

Item = TypeVar("Item")

_PROGRESS_STEP = 2000


def settings_of(take: Take) -> Settings:
    files = {name: file for name, file in take.model_files.items() if name.endswith("_model")}
    recorded = Settings(seed=take.opening.seed, controls=take.opening.controls)
    return convert_table(files, Settings, "The take", over=recorded)


def replay_take(take: Take, settings: Settings, seed: int) -> Replayed:
    opening = replace(take.opening, seed=seed, controls=settings.controls)
    if settings.key_lock:
        opening = replace(opening, key=settings.key_lock, locked=True)
    entries = with_progress(_as_set(take, settings), len(take.entries))
    replayed = replay_entries(entries, opening, (take.start_s, take.end_s), models_for(settings))
    as_recorded = settings_of(take)
    if replace(settings, input=as_recorded.input) == as_recorded and not settings.input.channels:
        _compare(replayed, take)
    return replayed


def replay_file(path: Path, settings: Settings, seed: int) -> Replayed:
    # The reader picks the channels, and then gives each part one of its own.
    bindings = tuple(replace(binding, channel=None) for binding in settings.input.bindings)
    wiring = replace(settings.input, channels=(), bindings=bindings)
    bound = {binding.controller for binding in bindings if binding.controller is not None}
    messages = read_performance(
        path, (*PEDALS, *bound), channels=settings.input.channels
    ).messages()
    opening = Opening(
        seed, settings.controls, 0.0, settings.key_lock or None, bool(settings.key_lock)
    )
    timed = with_progress(timed_messages(messages), len(messages))
    return replay_messages(timed, opening, wiring, models_for(settings))


def _as_set(take: Take, settings: Settings) -> Iterator[tuple[float, Entry]]:
    """Only the channels asked for; and a control that is given holds when the take starts."""
    recorded, channels = asdict(take.opening.controls), settings.input.channels
    given = {name for name, value in asdict(settings.controls).items() if value != recorded[name]}
    for time_s, entry in take.entries:
        if isinstance(entry, SetControls) and time_s <= take.start_s:
            yield time_s, SetControls({k: v for k, v in entry.controls.items() if k not in given})
        elif (
            not (channels and isinstance(entry, tuple) and entry[0] < midi.SYSTEM)
            or (entry[0] & 0x0F) + 1 in channels
        ):
            yield time_s, entry


def _compare(replayed: Replayed, take: Take) -> None:
    notes = replayed.answers.notes
    if take.answer_pitches is None:
        complain("The take's answers have been deleted, so these cannot be checked against them.")
    elif notes["pitch"][notes["part"] == 0].tolist() != take.answer_pitches:
        complain(
            "These answers differ from the take's: the style, the models or Sideman's release"
            " has changed since it was recorded."
        )


def models_for(settings: Settings) -> Models:
    return ModelStore(settings.controls.style).models(settings.model_files)


def with_progress(items: Iterable[Item], count: int) -> Iterator[Item]:
    with progress("Replaying", count) as advance:
        for number, item in enumerate(items, 1):
            yield item
            if number % _PROGRESS_STEP == 0:
                advance(_PROGRESS_STEP)
