"""Runs every output on a thread of its own, so that none can hold up the music or the exit."""

import asyncio
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from sideman.models.errors import SidemanError
from sideman.realtime.engine.commands import Command
from sideman.realtime.engine.events import Event, Notice, Warned
from sideman.realtime.outputs.feed import Feed, Output

CLOSING_S = 1.0


class Publisher:
    """`submit` and `now_s` are called from the outputs' threads."""

    def __init__(
        self,
        outputs: Mapping[str, Output],
        submit: Callable[[Command], None],
        now_s: Callable[[], float],
    ) -> None:
        self._now_s = now_s
        self._feeds = {name: Feed(submit, self.warn, self._notify) for name in outputs}
        self._threads = [
            threading.Thread(target=self._run, args=(name, output), name=name, daemon=True)
            for name, output in outputs.items()
        ]

    def start(self) -> None:
        """Events published before this are kept, so `ready` can precede any output's warning."""
        for thread in self._threads:
            thread.start()

    def publish(self, *events: Event) -> None:
        """From any thread. It never blocks. Events given together wake each output only once."""
        if events:
            for feed in self._feeds.values():
                feed.put(*events)

    def warn(self, message: str) -> None:
        self.publish(Warned(self._now_s(), message))

    def close(self) -> None:
        """Give the outputs a moment to finish what is waiting, and abandon those that do not."""
        for feed in self._feeds.values():
            feed.end()
        deadline_s = time.monotonic() + CLOSING_S
        for thread in self._threads:
            if thread.is_alive():
                thread.join(max(0.0, deadline_s - time.monotonic()))

    def _notify(self, message: str) -> None:
        self.publish(Notice(self._now_s(), message))

    def _run(self, name: str, output: Output) -> None:
        try:
            run_alone(output, self._feeds[name])
        except (Exception, SystemExit) as error:
            self.warn(f"The {name} output has stopped: {describe_failure(error)}")


def run_alone(output: Output, feed: Feed) -> None:
    """On a selector loop, since Windows' default has no `add_reader`, which MQTT needs."""
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.get_loop().set_default_executor(_DaemonThreads())
        runner.run(output.run(feed))


def describe_failure(error: BaseException) -> str:
    return str(error) if isinstance(error, SidemanError) else f"{type(error).__name__}: {error}."


class _DaemonThreads(ThreadPoolExecutor):
    """Python joins a pool's threads at exit, where one stuck on a dead host would hang it."""

    def submit(self, call: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        result: Future[Any] = Future()

        def work() -> None:
            if result.set_running_or_notify_cancel():
                try:
                    result.set_result(call(*args, **kwargs))
                except BaseException as error:
                    result.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        return result
