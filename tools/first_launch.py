"""Compiling the kernels on every core, with the page up to show how far it has got."""

import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from urllib.parse import urlsplit

from msgspec.structs import replace

from sideman.models.listening.chords.harmony import HarmonyTracker
from sideman.models.listening.hands import in_melody
from sideman.models.listening.listener import track_key
from sideman.models.listening.time.performances import phrase_timeline
from sideman.models.melody.improviser import warm_up
from sideman.models.music.timeline import Beat, Metre
from sideman.realtime.config.settings import Settings
from sideman.realtime.engine.events import Loading
from sideman.realtime.outputs.feed import Output
from sideman.realtime.outputs.publisher import Publisher
from sideman.realtime.server.demo import demo
from sideman.tools.display.compiling import COMPILING
from sideman.tools.display.console import complain, progress
from sideman.trained.chord_models import chord_network, hands_network, progressions
from sideman.trained.key_network import key_network
from sideman.trained.time_network import time_network

_TELL_EVERY_S = 0.25  # so that a page that has just opened need not wait for a job to end


def compile_kernels(settings: Settings) -> Settings:
    """Returns the settings with which the server takes over the same page."""
    complain(COMPILING)
    pages: dict[str, Output] = {}
    if settings.web.enabled:
        from sideman.realtime.outputs.web.site import Site

        pages["page"] = site = Site(settings.web, settings.recording.path)
        complain(f"Page: {site.url}")
        settings = replace(
            settings, web=replace(settings.web, port=urlsplit(site.url).port, open_browser=False)
        )
    publisher = Publisher(pages, lambda _: None, lambda: 0.0)
    publisher.start()
    workers = min(os.cpu_count() or 1, len(_JOBS))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _give_up)
    spawn, deaf = multiprocessing.get_context("spawn"), (signal.SIGINT, signal.SIG_IGN)
    with (
        ProcessPoolExecutor(workers, spawn, signal.signal, deaf) as pool,
        progress("Compiling", len(_JOBS)) as advance,
    ):
        # A job that fails leaves its kernels to the server, which says why.
        jobs, done = [pool.submit(job) for job in _JOBS], 0
        while done < len(jobs):
            publisher.publish(Loading(0.0, done, len(jobs)))
            time.sleep(_TELL_EVERY_S)
            if newly := sum(job.done() for job in jobs) - done:
                done += newly
                advance(newly)
    publisher.close()
    return settings


def _give_up(*_: object) -> None:
    for worker in multiprocessing.active_children():
        worker.terminate()
    os._exit(0)


def _hear_time_and_key() -> None:
    phrase_timeline(demo(), time_network())
    track_key(demo(), key_network(), time_network())


def _hear_chords() -> None:
    tracker, beats = HarmonyTracker(chord_network(), progressions()), range(8)
    tracker.hear(demo().messages(), [Beat(0.5 * at, at % 4 + 1, Metre()) for at in beats], 100.0)
    tracker.forecast.expect(4)


def _tell_hands_apart() -> None:
    in_melody(demo().notes, hands_network())


_JOBS: tuple[Callable[[], None], ...] = warm_up, _hear_time_and_key, _hear_chords, _tell_hands_apart
