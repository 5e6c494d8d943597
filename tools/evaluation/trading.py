"""Trades and solos over generated comping, through the whole engine with only `cue` set."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from sideman.models.music.performance import Notes
from sideman.models.music.timeline import Metre
from sideman.realtime.engine.controls import Controls
from sideman.realtime.engine.events import Answered, AnswerEnded, Event
from sideman.realtime.engine.input.wiring import Wiring
from sideman.realtime.engine.opening import Models, Opening
from sideman.realtime.server.file_player import timed_messages
from sideman.realtime.takes.replay import replay_messages
from sideman.tools.synthetic.comping import TEXTURES, Comping, Hands, comping

Way = Literal["bars", "solo"]

_BARS, _TURN_BARS = 32, 4
_ON_TIME_BEATS = 0.2


@dataclass
class Tally:
    turns: int = 0
    turns_in_form: int = 0  # begun on the right bar, and not over before or after its length
    turns_stuck: int = 0  # with one bar played three times
    downbeats: int = 0  # from the second time round
    downbeats_in_chord: int = 0


def played_over(
    way: Way, number: int, seed: str, style: str, models: Models
) -> tuple[Comping, Notes, list[Event]]:
    """One piece, in the texture whose turn it is; Sideman's line; and all that was published."""
    hands: Hands = "both" if way == "bars" else "left" if number // len(TEXTURES) % 2 else "comping"
    piece = comping(
        f"{seed} {number}", texture=TEXTURES[number % len(TEXTURES)], hands=hands, bars=_BARS
    )
    notes, early_s = piece.performance.notes.copy(), 0.1 * 60 / piece.tempo_bpm
    bars = np.searchsorted(piece.bar_lines_s, notes["onset_s"] + early_s, "right") - 1
    notes["part"] = 0
    music = replace(
        piece.performance,
        notes=notes[~piece.is_melody | (bars // _TURN_BARS % 2 == 0) | (bars < 0)],
    )
    messages, told = music.messages(), list[Event]()
    messages["status"] &= 0xF0
    opening = Opening(number, Controls(style, cue=way))
    played = replay_messages(
        timed_messages(messages), opening, Wiring(), models, told.append
    ).answers
    return piece, played.notes[played.notes["part"] == 0], told


def add_piece(tally: Tally, way: Way, piece: Comping, line: Notes, told: list[Event]) -> None:
    bar_beats, first_beat = piece.metre.beats, piece.beats.beats_at(piece.bar_lines_s[0])
    beats = piece.beats.beats_at(line["onset_s"]) - first_beat
    bars = np.floor((beats + _ON_TIME_BEATS) / bar_beats).astype(int)
    for bar in range(piece.loop_bars, _BARS):
        chord = next(
            own for at_s, own in piece.chords[::-1] if at_s <= piece.bar_lines_s[bar] + 0.01
        )
        for pitch in line["pitch"][abs(beats - bar * bar_beats) < _ON_TIME_BEATS][:1].tolist():
            tally.downbeats += 1
            tally.downbeats_in_chord += bool(chord and pitch % 12 in chord.pitch_classes)
    for first in range(_TURN_BARS, _BARS, _TURN_BARS * (2 if way == "bars" else 1)):
        written = Counter(
            tuple(zip(np.rint(4 * (beats[at] - bar * bar_beats)), line["pitch"][at], strict=True))
            for bar in range(first, first + _TURN_BARS)
            if (at := bars == bar).any()
        )
        tally.turns += 1
        tally.turns_stuck += max(written.values(), default=0) >= 3
        tally.turns_in_form += way == "bars" and _is_in_form(piece, first, told)


def _is_in_form(piece: Comping, bar: int, told: list[Event]) -> bool:
    whole = {own.number for own in told if isinstance(own, AnswerEnded) and not own.interrupted}
    start_s, end_s = piece.bar_lines_s[bar], piece.bar_lines_s[bar + _TURN_BARS]
    beat_s = (end_s - start_s) / (_TURN_BARS * piece.metre.beats)
    for number in whole:
        first, *_, last = [
            own for own in told if isinstance(own, Answered) and own.number == number
        ] * 2
        length_s = last.bars * Metre.parse(last.metre).beats * 60 / last.tempo_bpm
        if abs(first.bar_line_s - start_s) < _ON_TIME_BEATS * beat_s:
            return bool(abs(last.bar_line_s + length_s - end_s) < beat_s / 2)
    return False
