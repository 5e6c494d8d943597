"""The improviser: it answers phrases, and learns the player. It reads no clock and does no I/O."""

from collections import deque
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from sideman.models.files.model_file import Card
from sideman.models.hypernetwork.library import Library
from sideman.models.melody.adaptation import Adaptation
from sideman.models.melody.classifier import Classifier, Repertoire
from sideman.models.melody.compose.expression import first_velocity, perform
from sideman.models.melody.compose.phrase import Voters, choose_pitch, finish_phrase
from sideman.models.melody.compose.planning import octave_shift, plan_answer
from sideman.models.melody.cue import AnswerControls, CuePhrase
from sideman.models.melody.cue_reading import WrittenCue, hear
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.staff import SILENCE, Staff
from sideman.models.melody.style import CHROMATIC_SHARE, Style
from sideman.models.music.performance import NOTE, Notes

__all__ = ["AnswerControls", "CuePhrase", "Improviser", "warm_up"]

OnFirst = Callable[[int, int], None]  # takes a pitch and a velocity

_FORGETTABLE_PHRASES = 8
_AS_LEARNED = AnswerControls()


class Improviser:
    """The same seed and the same calls give the same answers."""

    def __init__(self, style: Style | Repertoire, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._player = Adaptation.unknown()
        self._earlier: deque[Adaptation] = deque(maxlen=_FORGETTABLE_PHRASES)
        self._learned: tuple[CuePhrase, WrittenCue] | None = None
        self._answered: tuple[WrittenCue, Staff] | None = None
        self.set_style(style)

    @property
    def style_name(self) -> str:
        """The style now playing; from a repertoire, the one last chosen."""
        return self._style.card.name

    def set_style(self, style: Style | Repertoire) -> None:
        """What has been learned of the player is kept."""
        self._repertoire = style if isinstance(style, Repertoire) else None
        self._style = style.styles[0] if isinstance(style, Repertoire) else style

    def answer(
        self,
        cue: CuePhrase,
        controls: AnswerControls = _AS_LEARNED,
        on_first: OnFirst | None = None,
    ) -> Notes:
        """A single line, timed from its first beat. It is empty only if the cue is.

        `on_first` is told the first note as soon as it is chosen, however long the rest will take.
        """
        if not len(cue.notes):
            return np.empty(0, NOTE)
        return self._play(self._hear(cue), controls, SILENCE, on_first)

    def vary(self, controls: AnswerControls = _AS_LEARNED) -> Notes:
        """The last answer with some of its notes changed; empty if there has been none."""
        if self._answered is None:
            return np.empty(0, NOTE)
        heard, theme = self._answered
        return self._play(heard, controls, theme, None)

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
        return Style(card, pitch, rhythm, self._memory)

    @property
    def _memory(self) -> Staff:
        return self._player.memory if self._player.memory.size else self._style.motifs

    def _hear(self, cue: CuePhrase) -> WrittenCue:
        if self._learned and self._learned[0] is cue:
            heard = self._learned[1]  # else it would seem to have been played twice
        else:
            heard = hear(cue, self._memory)
        if self._repertoire:
            self._style = self._repertoire.nearest(heard.staff)
        return heard

    def _play(
        self, heard: WrittenCue, controls: AnswerControls, theme: Staff, on_first: OnFirst | None
    ) -> Notes:
        style, player = self._style, self._player
        plan = plan_answer(heard, controls, style.card.scores.get(CHROMATIC_SHARE, 0.0))
        first, most = heard.staff.shape[1], int(plan["notes"])
        staff = np.zeros((row.ROWS, first + most), np.float32)
        staff[:, :first] = heard.staff
        if shift := octave_shift(heard, plan):
            staff[row.PITCH] = np.clip(staff[row.PITCH] + shift, 0, 127)
        pitch_voters, dice = _voters(style.pitch, player.pitch), self._rng.random((most, 3))
        choose_pitch(staff, first, 0, 0, plan, pitch_voters, theme, dice)
        if on_first:
            on_first(int(staff[row.PITCH, first]), first_velocity(heard.velocity, heard.accent))
        rhythm_voters = _voters(style.rhythm, player.rhythm)
        count = finish_phrase(staff, first, plan, pitch_voters, rhythm_voters, theme, dice)
        phrase, notes = staff[:, first : first + count].copy(), np.zeros(count, NOTE)
        perform(phrase, plan, heard.touch, heard.velocity, heard.accent, heard.spread, notes)
        self._answered = heard, phrase
        return notes


def warm_up() -> None:
    """Compile or load every kernel that an improviser will call."""
    blank = Adaptation.unknown()
    style = Style(Card(kind="style", name=""), blank.pitch, blank.rhythm)
    improviser = Improviser(Repertoire(Classifier.untrained([""]), (style,)), seed=0)
    cue = CuePhrase(np.array([(0.0, 0.5, 60, 80, 0), (0.5, 1.0, 62, 80, 0)], NOTE), None, 0.0, 0.5)
    improviser.answer(cue)
    improviser.learn(cue)


def _voters(style: Library, player: Library) -> Voters:
    return style.layout, style.weights, player.layout, player.weights
