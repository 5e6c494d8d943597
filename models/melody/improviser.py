"""The improviser: it answers phrases, and learns the player. It reads no clock and does no I/O."""

import dataclasses
import math
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace

from sideman.models.accompaniment.left_hand import LeftHand
from sideman.models.files.model_file import Card
from sideman.models.hypernetwork.library import Library
from sideman.models.melody import judge
from sideman.models.melody.adaptation import Adaptation
from sideman.models.melody.classifier import Classifier, Repertoire
from sideman.models.melody.compose import planning
from sideman.models.melody.compose.breeding import Breeder, Libraries, Population, Theme
from sideman.models.melody.compose.expression import perform
from sideman.models.melody.compose.first_note import first_note
from sideman.models.melody.compose.harmony import fit_chords
from sideman.models.melody.compose.planning import Draft
from sideman.models.melody.compose.rules import NEVER
from sideman.models.melody.cue_reading import WrittenCue, hear
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.staff import SILENCE, TICKS_PER_BEAT, Staff
from sideman.models.melody.style import Style
from sideman.models.melody.turn import Answer, AnswerControls, CuePhrase, Place
from sideman.models.music.chords import PlannedChord
from sideman.models.music.performance import NOTE
from sideman.models.music.scales import Scale
from sideman.models.music.timeline import Timeline

OnFirst = Callable[[int, int], None]  # takes a pitch and a velocity

_FORGETTABLE_PHRASES = 8
_AS_LEARNED, _ANYWHERE = AnswerControls(), Place()
_VARIED_SHARE = 0.2  # of a line's notes, that a variation has to change
_VARYING_PULLS, _BENDING_PULLS = (4.5, 8.0), (2.0, -10 * NEVER)  # to its pitches, and its spans
_BENT_CANDIDATES = Population(founders=3, children=0)


class Improviser:
    """An answer depends on the style, the seed, the phrases learned and `count`, and no more."""

    def __init__(self, style: Style | Repertoire, seed: int) -> None:
        self.count = 0  # of answers, variations and solo phrases so far
        self._seed = seed
        self._player = Adaptation.unknown()
        self._earlier: deque[Adaptation] = deque(maxlen=_FORGETTABLE_PHRASES)
        self._learned: tuple[CuePhrase, WrittenCue] | None = None
        self.set_style(style)

    @property
    def style_name(self) -> str:
        """The style now playing; from a repertoire, the one last chosen."""
        return self._style.card.name

    @property
    def left_hand(self) -> LeftHand | None:
        """That style's own, if it was learned with one."""
        return self._style.left_hand

    def set_style(self, style: Style | Repertoire) -> None:
        """What has been learned of the player is kept."""
        self._repertoire = style if isinstance(style, Repertoire) else None
        self._style = style.styles[0] if isinstance(style, Repertoire) else style

    def answer(
        self,
        cue: CuePhrase,
        controls: AnswerControls = _AS_LEARNED,
        place: Place = _ANYWHERE,
        on_first: OnFirst | None = None,
    ) -> Answer:
        """The cue must have a note.

        If the answer is wanted at once, `on_first` is told its first note before the rest is bred.
        """
        first = first_note(cue, controls, place, self._seed, self.count) if place.at_once else None
        if first and on_first:
            on_first(*first)
        outline = planning.outline_answer(cue, self._hear(cue), controls, place)
        breeder = Breeder(outline, controls, self._libraries(), self._dice(self.count))
        if first:
            breeder.open_on(first[0])
        answer = self._counted(Draft(outline, breeder.line(), controls, self.count))
        if first:
            answer.notes[0] = answer.notes[0]._replace(velocity=first[1])
        return answer

    def solo(
        self,
        previous: Answer | None,
        scale: Scale | None,
        timeline: Timeline,
        place: Place,
        loudness: float,
        busyness: float,
        controls: AnswerControls = _AS_LEARNED,
    ) -> Answer:
        """A phrase that goes on from the previous one, and leaves a breath.

        `loudness` is a velocity. `busyness` runs from 0 to 1, and at 0.5 is the style's own pace.
        """
        self._choose_style(self._memory)
        rng, draft = self._dice(self.count), previous.draft if previous else None
        notes_per_s = self._style.notes_per_s * 2 ** (2 * busyness - 1)
        outline = planning.outline_solo(
            draft, scale, timeline, place, controls, float(loudness), notes_per_s, rng
        )
        line = Breeder(outline, controls, self._libraries(), rng).line()
        return self._counted(Draft(outline, line, controls, self.count))

    def vary(
        self, answer: Answer, scale: Scale | None, controls: AnswerControls = _AS_LEARNED
    ) -> Answer:
        """The same bars with some notes changed, in the scale that now holds."""
        self._take_up(answer.style)
        outline, line, _, _ = planning.in_scale(answer.draft, scale)
        outline, line = planning.with_range(outline, controls), line.copy()
        rng, notes = self._dice(self.count), line.shape[1]
        line[row.PITCH, rng.permutation(notes - 1)[: math.ceil(_VARIED_SHARE * notes)]] *= -1
        breeder = Breeder(outline, controls, self._libraries(), rng, Theme(line, *_VARYING_PULLS))
        return self._counted(Draft(outline, breeder.line(), controls, self.count))

    def bend(self, answer: Answer, from_beat: float, chords: Sequence[PlannedChord]) -> Answer:
        """The same line, in its own rhythm, going on over other chords from the next note."""
        self._take_up(answer.style)
        outline, line, controls, number = answer.draft
        outline = outline._replace(chords=chords, straying=NEVER)  # it cannot quicken to pass
        kept = sum(note.onset_beats < from_beat for note in answer.notes)
        if kept < len(answer.notes):
            theme = Theme(line, *_BENDING_PULLS, line.item(row.TICK, kept))
            breeder = Breeder(outline, controls, self._libraries(), self._dice(number, kept), theme)
            line = breeder.line(_BENT_CANDIDATES)
        return self._performed(Draft(outline, line, controls, number))

    def learn(self, cue: CuePhrase) -> None:
        """Remember a phrase. It can be answered before or after, and before is quicker."""
        if len(cue.notes):
            heard = self._hear(cue)
            self._earlier.append(self._player)
            self._player, self._learned = self._player.after(heard, self._style), (cue, heard)

    def forget_last_phrase(self) -> None:
        """Undo `learn`, for up to the last eight phrases."""
        if self._earlier:
            self._player, self._learned = self._earlier.pop(), None

    def forget_all(self) -> None:
        self._earlier.clear()
        self._player, self._learned = Adaptation.unknown(), None

    def as_style(self, name: str) -> Style:
        """The present style together with what has been learned of the player."""
        style, player = self._style, self._player
        description = f"The style '{style.card.name}', and a player's own phrases."
        card = replace(style.card, name=name, description=description)
        pitch, rhythm = style.pitch.joined(player.pitch), style.rhythm.joined(player.rhythm)
        return dataclasses.replace(
            style, card=card, pitch=pitch, rhythm=rhythm, motifs=self._memory
        )

    @property
    def _memory(self) -> Staff:
        return self._player.memory if self._player.memory.size else self._style.motifs

    def _hear(self, cue: CuePhrase) -> WrittenCue:
        if self._learned and self._learned[0] is cue:
            heard = self._learned[1]  # else it would seem to have been played twice
        else:
            heard = hear(cue, self._memory)
        self._choose_style(heard.staff)
        return heard

    def _choose_style(self, played: Staff) -> None:
        if self._repertoire:
            self._style = self._repertoire.nearest(played)

    def _take_up(self, name: str) -> None:
        """From a repertoire, a line is reworked in the style that it was made in."""
        for style in self._repertoire.styles if self._repertoire else ():
            if style.card.name == name:
                self._style = style

    def _libraries(self) -> Libraries:
        return libraries_of(self._style, self._player)

    def _dice(self, number: int, note: int = 0) -> np.random.Generator:
        return np.random.default_rng((self._seed, number, note))

    def _counted(self, draft: Draft) -> Answer:
        self.count += 1
        return self._performed(draft)

    def _performed(self, draft: Draft) -> Answer:
        outline, line = draft.outline, draft.line
        if outline.notes:
            outline = outline._replace(end=int(line[row.TICK, -1]) + 2 * TICKS_PER_BEAT)
        chords, scale, metre = list(outline.chords), outline.scale, outline.metre
        if scale and not chords:
            chords = fit_chords(line, scale, outline.home, metre, outline.bars)
        notes = perform(line, outline, outline.chords)
        draft = draft._replace(outline=outline)
        return Answer(notes, outline.bars, metre, chords, scale, self.style_name, draft)


def upbeat_beats(cue: CuePhrase) -> float:
    """How long before its first bar line the cue began; its answer will too, if there is room."""
    return max(-hear(cue, SILENCE).entry, 0) / TICKS_PER_BEAT if len(cue.notes) else 0.0


def libraries_of(style: Style, player: Adaptation) -> Libraries:
    pitch = style.pitch.layout, style.pitch.weights, player.pitch.layout, player.pitch.weights
    rhythm = style.rhythm.layout, style.rhythm.weights, player.rhythm.layout, player.rhythm.weights
    return Libraries(pitch, rhythm, style.judge, style.forms)


def warm_up() -> None:
    """Compile or load every kernel that an improviser will call."""
    blank = Adaptation.unknown()
    card, judge_library = Card(kind="style", name=""), Library(judge.VIEWS, judge.FOUNDERS)
    style = Style(card, blank.pitch, blank.rhythm, judge_library)
    improviser = Improviser(Repertoire(Classifier.untrained([""]), (style,)), seed=0)
    notes = np.array([(0.0, 0.5, 60, 80, 0), (0.5, 1.0, 62, 80, 0)], NOTE)
    cue = CuePhrase(notes, Scale(0, "major"), Timeline(0.0, 0.5))
    improviser.answer(cue)
    improviser.learn(cue)
