"""The first note of an answer that is due at once. It is taken from the cue, to save time."""

import zlib

from sideman.models.melody.compose.planning import answer_range
from sideman.models.melody.notation.staff import tone_bits
from sideman.models.melody.turn import AnswerControls, CuePhrase, Place

_RECENT_NOTES = 64


def first_note(
    cue: CuePhrase, controls: AnswerControls, place: Place, seed: int, count: int
) -> tuple[int, int]:
    """Its pitch and velocity. As often as `quoting` says, it opens as the cue did."""
    _, _, pitches, velocities, _ = zip(*cue.notes[-_RECENT_NOTES:].tolist(), strict=True)
    luck, index = divmod(zlib.crc32(b"%d %d" % (seed, count)), len(pitches))
    is_quoted = luck % 1000 < 1000 * controls.quoting
    wished = pitches[0 if is_quoted else index]
    tones = _tones(cue, place, is_quoted) or tone_bits(pitches)
    lowest, highest = answer_range(min(pitches), max(pitches), controls)
    while wished < lowest:
        wished += 12
    while wished > highest and wished - 12 >= lowest:
        wished -= 12
    near = (wished + move for reach in range(13) for move in (-reach, reach))
    fitting = (pitch for pitch in near if lowest <= pitch <= highest and tones >> pitch % 12 & 1)
    return next(fitting, lowest), max(round(sum(velocities) / len(velocities)), 1)


def _tones(cue: CuePhrase, place: Place, is_quoted: bool) -> int:
    """Those of the chord under it; or else of the scale for a quotation, or of the tonic chord."""
    for beat, chord in reversed(place.chords or ()):
        if chord and beat <= max(place.earliest_beat, 0):
            return tone_bits(chord.pitch_classes)
    if cue.scale is None:
        return 0
    return tone_bits(cue.scale.pitch_classes if is_quoted else cue.scale.key.scale[:5:2])
