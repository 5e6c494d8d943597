"""Playing a written line with the player's swing, touch and loudness."""

from collections.abc import Sequence
from statistics import fmean

from sideman.models.melody.compose.planning import Outline
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.quantising import swung_beats
from sideman.models.melody.notation.staff import TICKS_PER_BEAT, Staff
from sideman.models.music.chords import PlannedChord
from sideman.models.music.timeline import PlannedNote

_LONGEST_NOTE_BEATS = 3.0  # held; the rest of a longer span is a breath
_LONGEST_CLOSE_BEATS, _BREATHING_CLOSE_BEATS = 6.0, 2.0
_CLOSING_TOUCH = 0.9  # the least; a last note is held for its worth
_GAP_S = 0.01  # between notes, so that a synth never gets a release after the next onset


def perform(line: Staff, outline: Outline, chords: Sequence[PlannedChord]) -> list[PlannedNote]:
    period_s, swing, touch, velocity, accent, spread = outline.manner
    ticks, pitches = line[[row.TICK, row.PITCH]].astype(int).tolist()
    onsets = [swung_beats(tick, swing) for tick in ticks]
    # The last note leaves room for an upbeat like the line's own.
    left = (outline.end - ticks[-1]) / TICKS_PER_BEAT
    left = max(left + min(outline.entry, 0) / TICKS_PER_BEAT, min(left, 1.0))
    longest_close = _BREATHING_CLOSE_BEATS if outline.breathes else _LONGEST_CLOSE_BEATS
    ends = [*onsets[1:], onsets[-1] + min(left, longest_close)]
    middle, on_beats = fmean(pitches), fmean(tick % TICKS_PER_BEAT == 0 for tick in ticks)
    notes = []
    for index, (onset, end, pitch) in enumerate(zip(onsets, ends, pitches, strict=True)):
        is_last, span = index == len(ticks) - 1, end - onset
        held = (
            max(touch, _CLOSING_TOUCH) * span if is_last else touch * min(span, _LONGEST_NOTE_BEATS)
        )
        held = min(held, _consonant_beats(pitch, onset, held, chords), span - _GAP_S / period_s)
        # Players lean on beats and on high notes, and ease off at the end.
        stress = (accent + 3) * ((ticks[index] % TICKS_PER_BEAT == 0) - on_beats)
        swell = min(max((pitch - middle) / 6, -1.0), 1.0) - 0.7 * is_last
        loudness = min(max(round(velocity + stress + (2 + 0.6 * spread) * swell), 1), 127)
        release = onset + max(held, 0.25 * min(span, 0.12 / period_s))
        notes.append(PlannedNote(onset, release, pitch, loudness))
    return notes


def _consonant_beats(
    pitch: int, onset: float, held: float, chords: Sequence[PlannedChord]
) -> float:
    """A note is not held on into a chord that it is no part of."""
    for beat, chord in chords:
        if onset < beat < onset + held and chord and pitch % 12 not in chord.pitch_classes:
            return beat - onset
    return held
