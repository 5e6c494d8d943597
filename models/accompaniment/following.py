"""Accompanying the player: when to come in, which chord to play, and when to end."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from sideman.models.accompaniment.accompanist import Accompanist, DueBeat, PartsPlan, standing
from sideman.models.accompaniment.harmoniser import Harmoniser, moment_at, tonic_chord
from sideman.models.accompaniment.tune_memory import TuneMemory, beat_contents
from sideman.models.music.chords import Chord, PlannedChord
from sideman.models.music.timeline import SURE_BAR, PlannedNote, Timeline

_SURE_BEAT = 0.3
_FEWEST_BEATS, _PATIENT_BEATS = 3, 9  # after the second it comes in, though unsure of the bar
_ON_THE_BEAT = 0.2
_BREATH_S, _AFTER_TONIC_BEATS = 1.4, 1.8
_HANDS_APART = 7  # semitones. Nearer than this, a "left hand" is only the tune's low notes


class PlayerHeard(NamedTuple):
    """The last few bars, counted from the bar line. A key that is down has no release yet."""

    melody: Sequence[PlannedNote]
    left_hand: Sequence[PlannedNote]
    unsettled: Sequence[PlannedNote]  # only just struck, by one hand or the other
    chord: Chord | None
    ahead: Sequence[PlannedChord]  # by the chart, or as the player's own chords are expected to go
    has_chart: bool = False
    plays_along: bool = False  # it goes on whether or not the player does


def breath_beats(timeline: Timeline) -> int:
    """A silence that may be the end of a tune: a bar, or more if bars go by quickly."""
    return timeline.metre.beats * math.ceil(_BREATH_S / timeline.bar_s)


class Follower:
    def __init__(self, harmoniser: Harmoniser, accompanist: Accompanist) -> None:
        self._harmoniser, self._accompanist, self._tune = harmoniser, accompanist, TuneMemory()
        self._beats_heard = self._chord_beats = 0
        self.is_playing = self.is_over = False
        self._is_ending = self._has_played = False

    def stop(self) -> None:
        self.is_playing = self._is_ending = False

    def take_as_ended(self) -> None:
        """An answer has closed, so no last chord is owed."""
        self.is_playing = self._is_ending = True

    def on_beat(self, beat: DueBeat, heard: PlayerHeard) -> PartsPlan | None:
        melody, left_hand = _by_hand(heard)
        self._tune.add_beat(beat_contents(melody[-12:], beat.place - 1))
        self._beats_heard += 1
        self._chord_beats += 1
        has_stopped = not heard.plays_along and _has_stopped(
            [*melody, *left_hand, *heard.unsettled], beat
        )
        self.is_over = has_stopped and (
            not self.is_playing or (self._is_ending and beat.place == 0)
        )
        if self.is_over or (self._is_ending and beat.place > 0 and (has_stopped or beat.place % 2)):
            return None
        if not (self.is_playing or heard.plays_along or self._may_come_in(beat, heard)):
            return None
        self.is_playing = self._has_played = True
        self._is_ending = has_stopped and beat.place == 0
        if self._is_ending:
            last = [PlannedChord(0, self._home(beat, heard, melody))]
            return self._accompanist.under_player(beat, melody, left_hand, last, is_held=True)
        chords = heard.ahead
        if not heard.has_chart:
            chord = (
                self._players_chord(beat, heard) if left_hand else self._harmonised(beat, melody)
            )
            later = [one for one in chords if left_hand and one.beat > beat.place]
            chords = [PlannedChord(beat.place, chord), *later]
        return self._accompanist.under_player(beat, melody, left_hand, chords)

    def on_chord(self, beat: DueBeat, heard: PlayerHeard) -> PartsPlan | None:
        """Just after a beat, the player's chord has turned out to have another bass."""
        (melody, left_hand), old = _by_hand(heard), self._accompanist.chord
        if not (self.is_playing and left_hand and heard.chord) or self._is_ending:
            return None
        if old and old.bass == heard.chord.bass:
            return None
        return self._accompanist.under_player(
            beat, melody, left_hand, [PlannedChord(0, heard.chord)]
        )

    def _may_come_in(self, beat: DueBeat, heard: PlayerHeard) -> bool:
        timeline = beat.timeline
        if self._has_played:
            return 2 * beat.place % timeline.metre.beats == 0
        is_sure = timeline.bar_confidence >= SURE_BAR and self._beats_heard > _FEWEST_BEATS
        has_waited = timeline.beat_confidence >= _SURE_BEAT and self._beats_heard > _PATIENT_BEATS
        return beat.place == 0 and (is_sure or has_waited) and bool(beat.scale or heard.has_chart)

    def _harmonised(self, beat: DueBeat, melody: Sequence[PlannedNote]) -> Chord | None:
        old = self._accompanist.chord
        if not (beat.scale and melody):
            return old
        moment = moment_at(beat.place, beat.place, beat.timeline.metre, beat.scale, melody)
        chord = self._harmoniser.choose(
            moment._replace(chord=old, chord_beats=self._chord_beats), self._tune
        )
        if chord != old:
            self._chord_beats = 0
        return chord

    def _players_chord(self, beat: DueBeat, heard: PlayerHeard) -> Chord | None:
        """The chord that was expected or heard, unless the notes just struck belie it."""
        old = self._accompanist.chord
        since = beat.place - _ON_THE_BEAT
        struck = [
            note.pitch for note in (*heard.left_hand, *heard.unsettled) if note.onset_beats > since
        ]
        lower = {pitch % 12 for pitch in sorted(struck)[:3]}
        is_due = any(round(one.beat) == beat.place for one in heard.ahead)
        guesses = [standing(heard.ahead, beat.place)] * is_due + [heard.chord]
        chord = next((one for one in guesses if one and lower <= set(one.pitch_classes)), None)
        chord = chord or (Chord.of_pitches(struck) if len(struck) >= 3 else heard.chord) or old
        is_recoloured = beat.place > 0 and old and chord and old.bass == chord.bass
        return old if is_recoloured else chord

    def _home(
        self, beat: DueBeat, heard: PlayerHeard, melody: Sequence[PlannedNote]
    ) -> Chord | None:
        """The tonic, if a bare melody has come to rest on a note of it."""
        if beat.scale and melody and not heard.left_hand:
            tonic = tonic_chord(beat.scale)
            if melody[-1].pitch % 12 in tonic.pitch_classes:
                return tonic
        return self._accompanist.chord


def _by_hand(heard: PlayerHeard) -> tuple[Sequence[PlannedNote], Sequence[PlannedNote]]:
    """The melody, and the left hand if the player is keeping one up."""
    melody, left_hand = heard.melody, heard.left_hand
    if len(left_hand) >= 3:
        left_pitch = fmean(note.pitch for note in left_hand)
        if not melody or fmean(note.pitch for note in melody) - left_pitch >= _HANDS_APART:
            return melody, left_hand
    return sorted([*melody, *left_hand, *heard.unsettled]), ()


def _has_stopped(notes: Sequence[PlannedNote], beat: DueBeat) -> bool:
    """A note that is held is given twice as long as one that is let go, and the tonic least."""
    is_held = any(note.release_beats > beat.place + _ON_THE_BEAT for note in notes)
    wait_beats = breath_beats(beat.timeline) * (1 + is_held) - _ON_THE_BEAT
    last = max(notes, default=None)
    if last and beat.scale and not is_held and last.pitch % 12 == beat.scale.tonic:
        wait_beats = min(wait_beats, _AFTER_TONIC_BEATS)
    return all(note.onset_beats <= beat.place - wait_beats for note in notes)
