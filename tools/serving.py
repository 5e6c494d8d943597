"""Giving a whole process over to the server: its signals, its terminal and its interpreter."""

import asyncio
import gc
import os
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack

from sideman.models.music.performance import Performance
from sideman.realtime.config.settings import MidiSettings, Settings
from sideman.realtime.outputs.feed import Output
from sideman.realtime.outputs.terminal import LiveView, Log
from sideman.realtime.ports.driver.priority import ENGINE_PRIORITY, hurry
from sideman.realtime.server.server import Server
from sideman.tools.display.compiling import NotCompiledError, only_compiled_kernels


def run_server(
    settings: Settings, required: MidiSettings, performance: Performance | None, as_json: bool
) -> None:
    def server(settings: Settings) -> Server:
        view: Output = LiveView() if sys.stdout.isatty() and not as_json else Log(as_json)
        return Server(settings, outputs={"terminal": view}, json_lines=as_json, required=required)

    try:
        with ExitStack() as starting:
            starting.enter_context(only_compiled_kernels())
            asyncio.run(_serve(server(settings), performance, starting.close))
    except NotCompiledError:
        from sideman.tools.first_launch import compile_kernels

        asyncio.run(_serve(server(compile_kernels(settings)), performance, lambda: None))


async def _serve(
    server: Server, performance: Performance | None, started: Callable[[], None]
) -> None:
    stopped = asyncio.Event()
    # Until it is ready nothing sounds, and no one should have to wait for a compiler.
    _on_stop_signals(lambda: os._exit(0))
    async with server:
        started()
        _on_stop_signals(stopped.set)
        hurry(ENGINE_PRIORITY, with_new_threads=False)
        gc.freeze()  # or each full collection would spend 30 ms looking through numba
        gc.set_threshold(700)  # Python's own: collections that are frequent are short
        if performance is not None:
            server.play(performance)
        waits = asyncio.create_task(server.wait()), asyncio.create_task(stopped.wait())
        done, _ = await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        for wait in done:
            wait.result()


def _on_stop_signals(stop: Callable[[], None]) -> None:
    loop = asyncio.get_running_loop()
    if sys.platform == "win32":
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
    else:
        loop.add_signal_handler(signal.SIGINT, stop)
        loop.add_signal_handler(signal.SIGTERM, stop)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
            loop.add_signal_handler(signal.SIGHUP, stop)
