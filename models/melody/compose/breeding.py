"""Composing a line: for each four bars, candidates are grown, bred and judged, and one is kept.

The work is a fixed number of candidates and never a time, so that the result can be replayed.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sideman.models.hypernetwork.library import Library
from sideman.models.hypernetwork.views import Floats, Integers
from sideman.models.melody import forms, judge
from sideman.models.melody.compose import cadence
from sideman.models.melody.compose.phrase import Voters, grow
from sideman.models.melody.compose.planning import Outline
from sideman.models.melody.compose.weighing import FAR, weigh_rules
from sideman.models.melody.forms import Forms
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.changes import change_table
from sideman.models.melody.notation.relations import NEW
from sideman.models.melody.notation.staff import (
    MEMORY_NOTES,
    PHRASE_BARS,
    SILENCE,
    TICKS_PER_BEAT,
    Staff,
)
from sideman.models.melody.turn import AnswerControls

_QUOTABLE_SHARE, _FRESH_NOTES = 0.75, 3  # of the phrase before, and at the least
_SOLO_QUOTING = (0.0, 0.7)  # times the control: for a phrase that asks, and for one that answers


class Libraries(NamedTuple):
    pitch: Voters
    rhythm: Voters
    judge: Library | None
    forms: Forms


class Theme(NamedTuple):
    """A line to be varied. A negative pitch is one that has to change."""

    line: Staff
    pitch_pull: float
    span_pull: float
    kept_until: float = -math.inf  # a tick


class Population(NamedTuple):
    founders: int = 12
    children: int = 8  # each is a fit founder's opening, with the rest grown again


class Candidate(NamedTuple):
    staff: Staff
    after: int  # the column after its last note
    bars: Integers  # the relation of each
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
        self._quoting = controls.quoting * (
            _SOLO_QUOTING[outline.answers] if outline.breathes else 1
        )
        self._changes = change_table(outline.chords, 0, outline.scale, outline.home)
        self._plan = plan = weigh_rules(outline, controls)
        self._given, plan["theme_pitch"], plan["theme_span"], plan["theme_until"] = theme
        self._source = SILENCE  # the phrase that the present one takes up
        self._start(outline.before, outline.entry)

    def open_on(self, pitch: int) -> None:
        """For a first note that has sounded already."""
        self._given = np.zeros((row.ROWS, 1), np.float32)
        self._given[row.TICK], self._given[row.PITCH] = self._outline.entry, pitch
        self._plan["theme_until"] = self._outline.entry + 1

    def line(self, population: Population = _USUAL) -> Staff:
        outline, plan, phrases = self._outline, self._plan, list[Staff]()
        notes_left = outline.notes or FAR
        while True:
            first = int(plan["first"])
            is_final = self._plan_phrase(len(phrases), notes_left)
            staff, after, *_ = self._fittest(is_final, population)
            phrases.append(staff[:, first:after])
            notes_left -= after - first
            if is_final or not notes_left:
                return np.concatenate(phrases, axis=1)
            self._start(staff[:, max(after - MEMORY_NOTES, 0) : after], int(staff[row.TICK, after]))

    def trials(self, count: int) -> Floats:
        """The measures of candidates for a line of one phrase, for a judge to learn from."""
        return _measures(self._founders(self._plan_phrase(0, FAR), count), self._plan["first"])

    def _start(self, before: Staff, tick: int) -> None:
        first = before.shape[1]
        # A phrase has up to five bars and an upbeat, and a note at least two ticks.
        room = (PHRASE_BARS + 2) * self._outline.bar_ticks // 2 + max(-tick, 0) + 2
        self._staff = np.zeros((row.ROWS, first + room), np.float32)
        self._staff[:, :first], self._staff[row.TICK, first] = before, tick
        if first == MEMORY_NOTES:
            self._staff[row.HEARD, :first] = np.arange(first)
        self._plan["first"] = first

    def _plan_phrase(self, number: int, notes_left: int) -> bool:
        """Returns whether the line closes in this phrase."""
        outline, plan, bar = self._outline, self._plan, self._outline.bar_ticks
        length, first = PHRASE_BARS * bar, int(plan["first"])
        bar_line, lag = number * length, max(outline.lag, length if number else 0)
        is_final = not outline.notes and outline.end <= bar_line + length + bar
        plan["bar_line"], plan["lag"], plan["last"] = bar_line, lag, first + notes_left - 1
        plan["answers"] = (outline.answers + bar_line // max(lag, length)) % 2
        plan["stop"] = FAR if is_final else bar_line + length + min(outline.entry, 0)
        if outline.notes:
            plan["rest_tones"] = cadence.rest_tones(outline, 0)
        ticks = self._staff[row.TICK, :first] + lag - bar_line
        self._source = self._staff[:, :first][
            :, (ticks >= -bar / 2) & (ticks < length + min(outline.entry, 0))
        ]
        notes = self._source.shape[1]
        plan["longest_quote"] = max(min(round(_QUOTABLE_SHARE * notes), notes - _FRESH_NOTES), 2)
        return is_final

    def _founders(self, is_final: bool, count: int, is_fresh: bool = False) -> list[Candidate]:
        """Each has a form of its own, unless it follows a theme or is to be `fresh` throughout."""
        outline, plan, source, theme = self._outline, self._plan, self._source, self._theme.line
        first, bar_line, bar = int(plan["first"]), int(plan["bar_line"]), outline.bar_ticks
        end = bar_line - plan["lag"] + min(plan["lag"], PHRASE_BARS * bar)
        drawn = forms.draw_forms(
            self._libraries.forms,
            source,
            end,
            int(plan["metre"]),
            bool(plan["answers"]),
            self._quoting,
            count,
            self._rng,
        )
        bars = drawn[:, forms.BARS :]
        last_beat = FAR if outline.notes else (outline.end - 1) // TICKS_PER_BEAT * TICKS_PER_BEAT
        closes, goals = np.full(count, last_beat), np.zeros(count, np.int64)
        if is_final:
            bars = bars[:, [*range(outline.bars - bar_line // bar - 1), -1]]
            tick = int(self._staff[row.TICK, first])
            closes[:] = [
                cadence.close_tick(outline, own, tick) for own in drawn[:, forms.CLOSE].tolist()
            ]
            middle = (outline.lowest + outline.highest) / 2
            if source.size and not outline.breathes:
                middle = source[row.PITCH].mean()
            aims = middle + drawn[:, forms.RISE]
            if theme.size:
                closes[:], aims[:] = max(theme[row.TICK, -1], tick), theme[row.PITCH, -1]
            goals = cadence.draw_goals(outline, closes, aims, self._changes, self._rng)
        if theme.size or is_fresh:
            bars = np.full_like(bars, NEW * is_fresh)
        return [
            self._grown(Candidate(self._staff, first, *own), first)
            for own in zip(bars, closes.tolist(), goals.tolist(), strict=True)
        ]

    def _fittest(self, is_final: bool, population: Population) -> Candidate:
        first, rng = int(self._plan["first"]), self._rng
        candidates = self._founders(is_final, population.founders)
        fitness = self._fitness(candidates)
        if population.children and fitness.max() < judge.VETO / 2:
            # A cue that goes round and round would be taken up by every one of them.
            self._plan["quoting"] = self._plan["longest_quote"] = 0
            candidates = self._founders(is_final, population.founders, is_fresh=True)
            fitness = self._fitness(candidates)
        # Noise from this distribution makes each as likely to win as the judge's odds on it.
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
        staff, bars = parent.staff.copy(), parent.bars.copy()
        self._plan["close"], self._plan["goal"] = parent.close, parent.goal
        plan, (pitch, rhythm, *_) = self._plan, self._libraries
        dice = self._rng.random((staff.shape[1] - plan["first"], 2))
        after = grow(staff, note, plan, bars, self._changes, pitch, rhythm, self._given, dice)
        return Candidate(staff, after, bars, parent.close, parent.goal)

    def _fitness(self, candidates: list[Candidate]) -> NDArray[np.float64]:
        measures = _measures(candidates, self._plan["first"])
        return judge.realness(self._libraries.judge, measures)


def _measures(candidates: list[Candidate], first: int) -> Floats:
    measures = np.zeros((len(candidates), judge.MEASURES), np.float32)
    for (staff, after, *_), into in zip(candidates, measures, strict=True):
        if after > first:
            judge.measure(staff, int(first), after, into)
    return measures
