"""Answering a whole performance at once, as the stage would if it were cued at the end."""

from typing import NamedTuple

import numpy as np

from sideman.models.listening.analysis import analyse
from sideman.models.listening.hands import melody_mask
from sideman.models.listening.time.performances import phrase_timeline
from sideman.models.melody.improviser import Improviser
from sideman.models.melody.turn import Answer, AnswerControls, CuePhrase
from sideman.models.music.chords import ChordChange
from sideman.models.music.performance import NOTE, Notes, Performance
from sideman.models.music.timeline import Timeline
from sideman.models.rnn.network import Network


class CueNetworks(NamedTuple):
    key: Network
    time: Network
    chords: Network
    hands: Network


def as_cue(performance: Performance, networks: CueNetworks) -> CuePhrase:
    """Its melody, with the scale, the bars and the chords that a listener has by its end."""
    in_melody = melody_mask(performance, networks.hands)
    keys, _, changes = analyse(performance, networks.key, networks.time, networks.chords)
    scale = next((reading.scale for reading in reversed(keys.readings) if reading.scale), None)
    heard = [] if in_melody.all() else changes
    chords = [ChordChange(reading.time_s, reading.chord) for reading in heard]
    timeline = phrase_timeline(performance, networks.time)
    return CuePhrase(performance.notes[in_melody], scale, timeline, chords)


def reply_to(
    performance: Performance,
    improviser: Improviser,
    networks: CueNetworks,
    controls: AnswerControls,
) -> Performance:
    """The answer alone, from time zero."""
    cue = as_cue(performance, networks)
    if not len(cue.notes):
        return Performance(cue.notes)
    answer = improviser.answer(cue, controls)
    return Performance(timed_notes(answer, from_zero(cue, answer)))


def from_zero(cue: CuePhrase, answer: Answer) -> Timeline:
    """The timeline on which an answer's first note is at time zero."""
    return cue.timeline._replace(origin_s=-answer.notes[0].onset_beats * cue.timeline.period_s)


def after_cue(cue: CuePhrase, answer: Answer) -> Timeline:
    """The timeline on which it starts from the first bar line that leaves it room."""
    timeline = cue.timeline
    free_s = cue.notes["release_s"][-1] - timeline.period_s / 4
    free_s = max(free_s, cue.notes["onset_s"][-1] + timeline.period_s / 8)
    bar_line_s = timeline.next_bar_s(free_s - answer.notes[0].onset_beats * timeline.period_s)
    return timeline._replace(origin_s=bar_line_s)


def timed_notes(answer: Answer, timeline: Timeline) -> Notes:
    """The timeline's beat 0 is the answer's bar line."""
    notes = [
        (timeline.time_s(onset), timeline.time_s(release), pitch, velocity, 0)
        for onset, release, pitch, velocity in answer.notes
    ]
    return np.array(notes, NOTE)
