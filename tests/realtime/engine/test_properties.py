"""The engine under arbitrary messages and commands."""

import gc
import random
import sys
from collections import deque
from itertools import pairwise
from typing import get_args

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from sideman.realtime.engine import commands
from sideman.realtime.engine.events import Answered, AnswerEnded
from sideman.realtime.engine.input.wiring import Action
from sideman.realtime.engine.output.schedule import Replace, Send
from sideman.realtime.engine.output.sinks import Sinks
from sideman.realtime.engine.responder import Responder
from sideman.tools.harness.processes import hung_notes
from tests.rehearsal import Rehearsal, models

CONTROLS = {
    "cue": ["pause", "bars", "solo", "manual"],
    "pulse": ["free", "fixed", "clock"],
    "tempo_bpm": [20, 97.3, 400],
    "pause_beats": [0.25, 2],
    "length_beats": [0, 0.1, 3.5, 128],
    "trade_bars": [1, 3],
    "beats_per_bar": [0, 1, 4, 7],
    "offset_ms": [0, 30, 500],
    "channel": [1, 2, 10],
    "program": [0, 128],
    "split": [0, 60, 127],
    "lowest": [0, 1, 127],
    "highest": [0, 1, 127],
    "chart": ["", "Dm7 G7 | C | N.C."],
    "accompany": ["auto", "answers", "always", "off"],
    "bass_channel": [0, 3],
    "style": ["default", "auto"],
    **{name: [0, 1] for name in ("adventurousness", "quoting", "density")},
    **{
        name: [False, True]
        for name in (
            "overlap",
            "loop",
            "mute",
            "on_beat",
            "send_clock",
            "thru",
            "click",
            "remember",
        )
    },
}
PLAIN_COMMANDS = [
    "Cue",
    "Cue",
    "Stop",
    "Repeat",
    "Vary",
    "Panic",
    "Forget",
    "NewSong",
    "Tap",
    "Tap",
    "Downbeat",
    "LockKey",
    "UnlockKey",
]


def any_step(draw):
    """A wait, and then a message or a command. `draw` picks one of a sequence."""
    channel, pitch = draw([0, 0, 0, 1, 9]), draw([60, 62, 64, 67, 48, 0, 127])
    name = draw(list(CONTROLS))
    choices = [
        *[(0x90 | channel, pitch, draw([64, 1, 127]))] * 5,
        *[(draw([0x80, 0x90]) | channel, pitch, 0)] * 4,
        (0xB0 | channel, draw([64, 66, 67, 1, 120, 121, 122, 123, 127]), draw([0, 50, 127])),
        draw([(0xF8,), (0xFA,), (0xFB,), (0xFC,), (0xFE,), (0xFF,), (0xF2, 3, 1), (0xF3, 1)]),
        draw([(0xE0, 0, 0), (0xD0, 5), (0xC0, 1), (0xA0, 60, 1), (0xF0, 1, 2, 0xF7)]),
        *[commands.SetControls({name: draw(CONTROLS[name])})] * 2,
        *[getattr(commands, draw(PLAIN_COMMANDS))()] * 2,
        draw([commands.Learn(draw(get_args(Action))), commands.SetKey("F#m"), commands.Learn()]),
        draw([commands.PlayNote(pitch, draw([0, 80])), commands.Sustain(draw([True, False]))]),
    ]
    return draw([0, 0, 0.0003, 0.02, 0.02, 0.25, 0.25, 0.5, 1.3, 7]), draw(choices)


def run(rehearsal, steps):
    for wait_s, step in steps:
        rehearsal.wait(wait_s)
        if step == (0xF8,):
            rehearsal.stream([(0.02 * tick, step) for tick in range(30)])
        elif isinstance(step, tuple):
            rehearsal.send(step)
        else:
            rehearsal.obey(step)
    return rehearsal


def stream(seed):
    pick = random.Random(seed).choice
    return [any_step(pick) for _ in range(pick(range(250)))]


quick_and_seeded = settings(
    max_examples=60, phases=[Phase.generate], derandomize=True, deadline=None, database=None
)


@quick_and_seeded
@given(st.integers(0, 2**32))
def test_every_note_begun_ends_and_time_never_runs_backwards(seed):
    rehearsal = run(Rehearsal(), stream(seed)).set(
        loop=False, send_clock=False, click=False, chart=""
    )
    rehearsal.send("FF").engine.unplug(rehearsal.now_s, "remote")
    rehearsal.wait(3600)
    assert rehearsal.engine.wake_s == float("inf")
    assert not hung_notes(rehearsal.messages)
    assert all(sooner[0] <= later[0] for sooner, later in pairwise(rehearsal.orders))
    sends = [
        (time_s, order) for time_s, order in rehearsal.orders if isinstance(order, Send | Replace)
    ]
    assert all(time_s <= due_s for time_s, order in sends for due_s, _ in order.messages)
    assert all(sooner.time_s <= later.time_s for sooner, later in pairwise(rehearsal.events))
    assert all(byte < 128 for message in rehearsal.messages for byte in message[1:])
    begun = {answer.number for answer in rehearsal.answers}
    assert sorted(begun) == [ended.number for ended in rehearsal.told(AnswerEnded)]


@settings(quick_and_seeded, max_examples=40)
@given(st.integers(0, 2**32), st.integers(0, 250))
def test_answers_follow_from_the_entries_alone_and_later_ones_change_nothing_earlier(seed, cut):
    live = run(Rehearsal(), stream(seed)).wait(5)
    entries = live.entries[:cut]
    until_s = live.entries[cut][0] - 1e-6 if cut < len(live.entries) else live.now_s
    replayed = []
    responder = Responder(live.opening, models(), Sinks(publish=replayed.append))
    for entry in entries:
        responder.take(*entry)
    responder.advance(until_s)

    def answers(events):
        return [told for told in events if isinstance(told, Answered) and told.time_s <= until_s]

    assert answers(replayed) == answers(live.events)


def test_state_stays_bounded():
    pick, rehearsal, sizes = random.Random(0).choice, Rehearsal(), []
    for _ in range(6):
        run(rehearsal, [any_step(pick) for _ in range(2500)])
        sizes.append(size_of(rehearsal.engine))
    assert max(sizes[3:]) < max(sizes[:3]) + 30_000


def size_of(root):
    """The bytes that an engine holds, leaving out its code, its sinks and its models."""
    seen, waiting, size = set(), [root], 0
    while waiting:
        held = waiting.pop()
        is_own = type(held).__module__.startswith("sideman") and not isinstance(held, Sinks)
        if id(held) not in seen and not type(held).__name__.endswith(("Style", "Repertoire")):
            seen.add(id(held))
            size += sys.getsizeof(held)
            if is_own or isinstance(held, list | tuple | dict | set | deque):
                waiting += gc.get_referents(held)
    return size
