"""What no style may overrule: the player's controls, the harmony, and a playable rhythm.

Each rule adds to the candidates' scores.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from sideman.models.hypernetwork.views import Floats, Values
from sideman.models.jit import subroutine
from sideman.models.melody.features import pitch_views, rhythm_views
from sideman.models.melody.judge import kept_notes
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.quantising import STRAIGHT
from sideman.models.melody.notation.relations import A_PHRASE_AGO
from sideman.models.melody.notation.staff import SPAN_TICKS, TICKS_PER_BEAT, Staff, has_tone

# One phrase of a line. Ticks are counted from the line's first bar line.
PLAN = np.dtype(
    [
        ("first", "i8"),  # the column of its first note
        ("last", "i8"),  # the column that its last note may not pass
        ("bar_line", "i8"),  # its own first
        ("stop", "i8"),  # a note from here on is the next phrase's
        ("close", "i8"),  # where the line's last note starts, or may at the latest
        ("goal", "i8"),  # and its pitch; 0 if the line does not close in this phrase
        ("rest_tones", "i8"),
        ("metre", "i8"),
        ("lag", "i8"),
        ("answers", "i8"),
        ("lowest", "i8"),
        ("highest", "i8"),
        ("key", "i8"),
        ("signature", "i8"),  # a bit for each of the key's pitch classes
        ("colours", "i8"),  # and for each of those that tell its scale from major or minor
        ("longest_quote", "i8"),  # the most notes that may be as they were a phrase ago
        ("widest_leap", "i8"),  # in semitones, that is no surprise
        ("longest_run", "i8"),  # of one pitch, likewise
        ("chromatic", "f8"),  # added to the score of a note outside the scale
        ("repeating", "f8"),  # and to that of the last pitch again
        ("centring", "f8"),  # and for each semitone from the middle of the range
        ("temperature", "f8"),
        ("quoting", "f8"),  # added to the score of doing as was done a phrase ago
        ("busyness", "f8"),  # added to a score for each halving of the span
        ("pace_ticks", "f8"),  # the mean span to aim for
        ("short_ticks", "f8"),  # a shorter span would be a flurry out of nowhere
        ("long_ticks", "f8"),  # and a longer one would hold the phrase up
        ("places", "i8"),  # a bit for each tick of a beat on which a note is no surprise
        ("tying", "f8"),  # added to the score of holding a note over a beat or a bar line
        ("period_s", "f8"),
        ("swing", "f8"),
        ("theme_pitch", "f8"),  # added to the score of the theme's own pitch
        ("theme_span", "f8"),
        ("theme_until", "f8"),  # before this tick, the theme is kept as it is
    ],
    align=True,
)
Plan: TypeAlias = Any  # a PLAN record

# A stronger rule wins where they cannot all be kept.
NEVER, AVOID = -1000.0, -100.0
_CHORD_TONE = np.array([4.0, 1.0, 0.4, 0.0, 0.0, 0.0])  # by the weight of its place
_CLASH = -1.0  # times that, for a note a semitone above the chord's
_HELD_CLASH = -3.0  # for holding such a note longer than a beat
_PASSING_TICKS = TICKS_PER_BEAT // 2  # the longest that a note outside the scale lasts
_WHOLE_TONE_RESOLUTION = -2.0
_ECHO = -8.0  # for quoting past the limit
_LUNGE = _STALLING = -3.0
_CATCHING_UP = 0.4  # busyness, for each note that the answer is behind its pace
_SLACK_NOTES, _SLACK_SHARE = 1.5, 0.15  # behind or ahead, that need no correcting
_DAWDLING = _FLURRY = _STRANGE_PLACE = -2.5
_COLOUR = 1.0
_SWUNG_SIXTEENTH = -3.0
_LOG_SPANS = np.log2(SPAN_TICKS / TICKS_PER_BEAT)
_SAME_PITCH = 3  # the middle value of its view


@subroutine
def is_last(staff: Staff, note: int, plan: Plan) -> bool:
    return bool(note == plan.last or staff[row.TICK, note] >= plan.close)


@subroutine
def _is_outside(staff: Staff, note: int) -> bool:
    """Whether a note has to pass and resolve. The player's own are written with no scale."""
    scale = int(staff[row.SCALE, note])
    return bool(scale) and not has_tone(scale, int(staff[row.PITCH, note]))


@subroutine
def shape_pitches(scores: Floats, options: Values, staff: Staff, note: int, plan: Plan) -> None:
    _keep_to_scale(scores, staff, note, plan)
    last, closes = row.pitch_before(staff, note, 1), is_last(staff, note, plan)
    stress = _CHORD_TONE[row.weight(int(staff[row.TICK, note]), plan.metre)]
    widest_leap, run = max(plan.widest_leap, 12 * (note == plan.first)), 0
    while note - run > plan.first and staff[row.PITCH, note - run - 1] == last:
        run += 1
    is_quoted_out = kept_notes(staff, plan.first, note) >= plan.longest_quote
    for candidate in range(len(scores)):
        pitch, role = plan.lowest + candidate, options[pitch_views.CHORD, candidate]
        is_same = options[pitch_views.FROM_EARLIER + A_PHRASE_AGO, candidate] == _SAME_PITCH
        scores[candidate] += is_same * (plan.quoting + _ECHO * is_quoted_out)
        scores[candidate] += stress * ((role == 1) + _CLASH * (role == 2) / 2)
        scores[candidate] += _LUNGE * (last > 0 and abs(pitch - last) > widest_leap)
        scores[candidate] += _STALLING * (pitch == last and run >= plan.longest_run)
        scores[candidate] += plan.repeating * (pitch == last) + _COLOUR * has_tone(
            plan.colours, pitch
        )
        scores[candidate] += plan.centring * abs(candidate - len(scores) / 2)
        if closes:
            rests = pitch == plan.goal if plan.goal else has_tone(plan.rest_tones, pitch)
            scores[candidate] += 3 * NEVER * (not rests)


@subroutine
def _keep_to_scale(scores: Floats, staff: Staff, note: int, plan: Plan) -> None:
    """A note outside the scale comes off the strong beats, and moves by step into the scale."""
    scale, tick = int(staff[row.SCALE, note]), int(staff[row.TICK, note])
    last = row.pitch_before(staff, note, 1)
    resolves = last > 0 and _is_outside(staff, note - 1)
    is_cornered = plan.close - tick <= _PASSING_TICKS or note + 1 >= plan.last or note == plan.first
    may_stray = row.weight(tick, plan.metre) > row.HALF_BAR and not is_cornered and not resolves
    # A style thinks in major and minor: what it would give to a note of the key that the scale
    # alters goes to the altered note.
    for candidate in range(len(scores)):
        if has_tone(plan.signature & ~scale, plan.lowest + candidate):
            for other in (candidate - 1, candidate + 1):
                is_altered = has_tone(scale & ~plan.signature, plan.lowest + other)
                if is_altered and 0 <= other < len(scores):
                    scores[other] = max(scores[other], scores[candidate])
            scores[candidate] -= 3
    for candidate in range(len(scores)):
        pitch = plan.lowest + candidate
        if not has_tone(scale, pitch):
            scores[candidate] += plan.chromatic if may_stray else NEVER
        if resolves and abs(pitch - last) != 1:
            scores[candidate] += _WHOLE_TONE_RESOLUTION if abs(pitch - last) == 2 else AVOID


@subroutine
def shape_spans(scores: Floats, options: Values, staff: Staff, note: int, plan: Plan) -> None:
    """Keep the pace and one division of each beat, and bring the last note in where it is due."""
    tick, played = int(staff[row.TICK, note]), note - plan.first
    behind = (tick - staff[row.TICK, plan.first]) / plan.pace_ticks - played
    slack = _SLACK_NOTES + _SLACK_SHARE * played
    behind = math.copysign(min(max(abs(behind) - slack, 0.0), 5.0), behind)
    passes = _is_outside(staff, note)
    clashes = row.chord_role(int(staff[row.PITCH, note]), int(staff[row.CHORD, note])) == 2
    for span in range(len(scores)):
        ticks = SPAN_TICKS[span]
        scores[span] -= (plan.busyness + _CATCHING_UP * behind) * _LOG_SPANS[span]
        scores[span] += plan.quoting / 2 * (options[rhythm_views.ONSETS + A_PHRASE_AGO, span] == 0)
        scores[span] += _DAWDLING * (ticks > plan.long_ticks) + _FLURRY * (ticks < plan.short_ticks)
        scores[span] += _HELD_CLASH * (clashes and ticks > TICKS_PER_BEAT)
        scores[span] += 5 * AVOID * (passes and ticks > _PASSING_TICKS)
        place, landing = tick % TICKS_PER_BEAT, (tick + ticks) % TICKS_PER_BEAT
        duple, triple = place % 3 == 0 and landing % 3 == 0, place % 2 == 0 and landing % 2 == 0
        scores[span] += _STRANGE_PLACE * (not plan.places >> landing & 1)
        scores[span] += plan.tying * (place > 0 and place + ticks > TICKS_PER_BEAT)
        scores[span] += plan.tying * (0 < (tick + ticks) % row.bar_ticks(plan.metre) < ticks)
        # A triplet stays within its beat, and does not start after a silent one.
        strays = not duple and 0 < landing < ticks
        if plan.metre % 2:
            strays = place % 2 == 0 and landing % 2 == 1
        if strays or not (duple or triple) or tick + ticks > plan.close:
            scores[span] += NEVER
        if plan.swing > STRAIGHT:
            # Swing bends sixteenths out of shape, and moves the off-beat onto the last triplet.
            scores[span] += _SWUNG_SIXTEENTH * (landing % 2)
            scores[span] += NEVER * (place == TICKS_PER_BEAT // 2 and ticks == 2)
        if note + 1 == plan.last and landing:
            scores[span] += AVOID
