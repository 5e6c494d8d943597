"""Composing a line: for each four bars, candidates are grown, bred and judged, and one is kept.

The work is a fixed number of candidates and never a time, so that the result can be replayed.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.models.hypernetwork.library import Library
from sideman.models.hypernetwork.views import Floats
from sideman.models.melody import judge
from sideman.models.melody.compose import cadence
from sideman.models.melody.compose.phrase import Voters, choose_pitch, grow
from sideman.models.melody.compose.planning import Outline
from sideman.models.melody.compose.rules import NEVER, PLAN, Plan
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.changes import change_table
from sideman.models.melody.notation.staff import MEMORY_NOTES, PHRASE_BARS, SILENCE, Staff
from sideman.models.melody.turn import AnswerControls
from sideman.models.music.keys import KEYS

_FAR = 2**22  # ticks; exact as a single float
_SHARPNESS = 1.5  # at 1, the choice would follow the judge's own odds
_TEMPERATURE = 0.9  # at the middle of `adventurousness`
_SIGNATURES = [*(row.tone_bits(key.scale) for key in KEYS), 0]  # the last is for no key


class Libraries(NamedTuple):
    pitch: Voters
    rhythm: Voters
    judge: Library | None


class Theme(NamedTuple):
    """A line to be varied. A negative pitch is one that has to change."""

    line: Staff
    pitch_pull: float
    span_pull: float
    kept_until: float = -math.inf  # a tick
    may_stray: bool = True  # from the scale, which needs a rhythm that is free to change


class Population(NamedTuple):
    founders: int = 12
    children: int = 8  # each is a fit founder's opening, with the rest grown again


class Candidate(NamedTuple):
    staff: Staff
    after: int  # the column after its last note
    close: int
    goal: int


_NO_THEME, _USUAL = Theme(SILENCE, 0.0, 0.0), Population()


class Breeder:
    """Composes one line."""

    def __init__(
        self,
        outline: Outline,
        controls: AnswerControls,
        libraries: Libraries,
        rng: np.random.Generator,
        theme: Theme = _NO_THEME,
    ) -> None:
        self._outline, self._libraries, self._rng, self._theme = outline, libraries, rng, theme
        self._quotable = 0.5 + 0.45 * controls.quoting
        self._changes = change_table(outline.chords, 0, outline.scale, outline.home)
        self._plan = _plan(outline, controls, theme)
        self._start(outline.before, outline.entry)

    def first_pitch(self) -> int:
        """Settle the first note ahead of the rest, and with no breeding."""
        plan, staff, dice = self._plan, self._staff, self._rng.random((1, 2))
        note = self._outline.before.shape[1]
        if self._outline.notes == 1:
            plan["last"], plan["rest_tones"] = note, cadence.rest_tones(self._outline, 0)
        choose_pitch(staff, note, plan, self._changes, self._libraries.pitch, SILENCE, dice)
        plan["chosen"] = note + 1
        return int(staff.item(row.PITCH, note))

    def line(self, population: Population = _USUAL) -> Staff:
        outline, plan, phrases = self._outline, self._plan, list[Staff]()
        notes_left = outline.notes or _FAR
        while True:
            first = int(plan["first"])
            is_final = self._plan_phrase(len(phrases), notes_left)
            staff, after, _, _ = self._fittest(is_final, population)
            phrases.append(staff[:, first:after])
            notes_left -= after - first
            if is_final or not notes_left:
                return np.concatenate(phrases, axis=1)
            self._start(staff[:, max(after - MEMORY_NOTES, 0) : after], int(staff[row.TICK, after]))

    def trials(self, count: int) -> Floats:
        """The measures of candidates for a line of one phrase, for a judge to learn from."""
        return _measures(self._founders(self._plan_phrase(0, _FAR), count), self._plan["first"])

    def _start(self, before: Staff, tick: int) -> None:
        first = before.shape[1]
        # A phrase has up to five bars and an upbeat, and a note at least two ticks.
        room = (PHRASE_BARS + 2) * self._outline.bar_ticks // 2 + max(-tick, 0) + 2
        self._staff = np.zeros((row.ROWS, first + room), np.float32)
        self._staff[:, :first], self._staff[row.TICK, first] = before, tick
        if first == MEMORY_NOTES:
            self._staff[row.HEARD, :first] = np.arange(first)
        self._plan["first"] = self._plan["chosen"] = first

    def _plan_phrase(self, number: int, notes_left: int) -> bool:
        """Returns whether the line closes in this phrase."""
        outline, plan, bar = self._outline, self._plan, self._outline.bar_ticks
        length, first = PHRASE_BARS * bar, int(plan["first"])
        bar_line, lag = number * length, max(outline.lag, length if number else 0)
        is_final = not outline.notes and outline.end <= bar_line + length + bar
        plan["bar_line"], plan["lag"], plan["last"] = bar_line, lag, first + notes_left - 1
        plan["answers"] = (outline.answers + bar_line // max(lag, length)) % 2
        plan["stop"] = _FAR if is_final else bar_line + length + min(outline.entry, 0)
        if outline.notes:
            plan["rest_tones"] = cadence.rest_tones(outline, 0)
        ticks = self._staff[row.TICK, :first] + lag - bar_line
        source = np.count_nonzero((ticks >= -bar / 2) & (ticks < min(length, outline.end)))
        plan["longest_quote"] = max(min(round(self._quotable * source), source - 3), 2)
        return is_final

    def _founders(self, is_final: bool, count: int) -> list[Candidate]:
        first, theme = int(self._plan["first"]), self._theme.line
        closes, goals = np.full(count, _FAR), np.zeros(count, np.int64)
        if is_final:
            tick, lead_in = int(self._staff[row.TICK, first]), self._staff[:, :first]
            closes = cadence.draw_closes(self._outline, tick, count, self._rng)
            if theme.size:
                closes[:], lead_in = max(theme[row.TICK, -1], tick), np.abs(theme[:, -3:])
            goals = cadence.draw_goals(self._outline, closes, self._changes, lead_in, self._rng)
        return [
            self._grown(Candidate(self._staff, first, close, goal), first)
            for close, goal in zip(closes.tolist(), goals.tolist(), strict=True)
        ]

    def _fittest(self, is_final: bool, population: Population) -> Candidate:
        first, rng = int(self._plan["first"]), self._rng
        candidates = self._founders(is_final, population.founders)
        fitness = self._fitness(candidates)
        if population.children:
            luck = rng.gumbel(size=(population.children, len(candidates)))
            parents = [candidates[index] for index in (fitness + luck).argmax(axis=1)]
            shares = rng.uniform(0.2, 0.8, len(parents)).tolist()
            children = [
                self._grown(parent, first + int(share * (parent.after - first)))
                for parent, share in zip(parents, shares, strict=True)
            ]
            candidates, fitness = candidates + children, np.append(fitness, self._fitness(children))
        return candidates[(fitness + rng.gumbel(size=len(candidates))).argmax()]

    def _grown(self, parent: Candidate, note: int) -> Candidate:
        staff, plan, (pitch, rhythm, _) = parent.staff.copy(), self._plan, self._libraries
        plan["close"], plan["goal"] = parent.close, parent.goal
        dice = self._rng.random((staff.shape[1] - plan["first"], 2))
        after = grow(staff, note, plan, self._changes, pitch, rhythm, self._theme.line, dice)
        return Candidate(staff, after, parent.close, parent.goal)

    def _fitness(self, candidates: list[Candidate]) -> NDArray[np.float64]:
        measures = _measures(candidates, self._plan["first"])
        return _SHARPNESS * judge.realness(self._libraries.judge, measures)


def _measures(candidates: list[Candidate], first: int) -> Floats:
    measures = np.zeros((len(candidates), judge.MEASURES), np.float32)
    for (staff, after, _, _), into in zip(candidates, measures, strict=True):
        if after > first:
            judge.measure(staff, int(first), after, into)
    return measures


def _plan(outline: Outline, controls: AnswerControls, theme: Theme) -> Plan:
    daring, crowding = controls.adventurousness, controls.density - 0.5
    fields = {
        "last": _FAR,
        "close": _FAR,
        "metre": row.metre_code(outline.metre),
        "lag": outline.lag,
        "answers": outline.answers,
        "lowest": outline.lowest,
        "highest": outline.highest,
        "key": outline.key,
        "signature": _SIGNATURES[outline.key],
        "longest_quote": _FAR,
        "chromatic": 2 * math.log(2 * daring) if daring and theme.may_stray else NEVER,
        "temperature": _TEMPERATURE * 2 ** (2 * daring - 1),
        "quoting": 4 * (controls.quoting - 0.5),
        "busyness": 3 * crowding,
        "pace_ticks": outline.pace_ticks * 2 ** (-3 * crowding),
        "period_s": outline.manner.period_s,
        "swing": outline.manner.swing,
        "theme_pitch": theme.pitch_pull,
        "theme_span": theme.span_pull,
        "theme_until": theme.kept_until,
    }
    return np.array([tuple([fields.get(name, 0) for name in PLAN.names or ()])], PLAN)[0]
