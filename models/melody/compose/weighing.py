"""How much each rule weighs in a line, given its outline and the player's controls."""

import math

import numpy as np

from sideman.models.melody.compose.planning import Outline
from sideman.models.melody.compose.rules import NEVER, PLAN, Plan
from sideman.models.melody.notation import staff as row
from sideman.models.melody.notation.staff import TICKS_PER_BEAT
from sideman.models.melody.turn import AnswerControls
from sideman.models.music.keys import KEYS

FAR = 2**22  # ticks or notes, for what has no limit; exact as a single float

_TEMPERATURE = 0.8  # at the middle of `adventurousness`
_COLOURS = {"dorian": (9,), "mixolydian": (10,), "blues": (3, 6, 10)}  # steps over the tonic
_SOLO_REPEATING = -1.2  # styles learn from singers, who repeat a note for the sake of the words
_SOLO_CENTRING = -0.12  # or it would drift to one end of its range, and stay there
_SOLO_SPAN_TICKS = 8  # the pace that a style keeps if it is left alone
_NEW_SYNCOPATION = -2.0
_SIGNATURES = [*(row.tone_bits(key.scale) for key in KEYS), 0]  # the last is for no key


def weigh_rules(outline: Outline, controls: AnswerControls) -> Plan:
    """The fields that hold for the whole line."""
    daring, crowding = controls.adventurousness, controls.density - 0.5
    slowing, scale = 2 ** (-3 * crowding), outline.scale
    rhythms, is_compound = outline.rhythms, outline.metre.is_compound
    # Quavers are never a surprise, and nor are semiquavers at a pace that needs them.
    quaver = TICKS_PER_BEAT // (3 if is_compound else 2)
    grain = quaver // 2 if rhythms.pace * slowing < 0.85 * quaver else quaver
    colours = [scale.tonic + step for step in _COLOURS.get(scale.name, ())] if scale else []
    fields = {
        "last": FAR,
        "close": FAR,
        "metre": row.metre_code(outline.metre),
        "lag": outline.lag,
        "answers": outline.answers,
        "lowest": outline.lowest,
        "highest": outline.highest,
        "key": outline.key,
        "signature": _SIGNATURES[outline.key],
        "colours": row.tone_bits(colours),
        "longest_quote": FAR,
        "widest_leap": round(outline.widest_leap * max(2 * daring, 1)),
        "longest_run": outline.longest_run,
        "repeating": _SOLO_REPEATING * outline.breathes,
        "chromatic": 2 * math.log(2 * daring) - 1 + outline.straying if daring else NEVER,
        "temperature": _TEMPERATURE * 2 ** (2 * daring - 1),
        "quoting": 2 * (controls.quoting - 0.5),
        "busyness": 3 * crowding + outline.breathes * math.log2(_SOLO_SPAN_TICKS / rhythms.pace),
        "pace_ticks": rhythms.pace * slowing,
        "short_ticks": rhythms.shortest * slowing,
        "long_ticks": rhythms.longest * slowing,
        "places": rhythms.places | row.tone_bits(range(0, TICKS_PER_BEAT, grain)),
        "tying": _NEW_SYNCOPATION / (4 if rhythms.is_syncopated else 1),
        "centring": _SOLO_CENTRING * outline.breathes,
        "period_s": outline.manner.period_s,
        "swing": outline.manner.swing,
        "theme_until": -math.inf,
    }
    return np.array([tuple([fields.get(name, 0) for name in PLAN.names or ()])], PLAN)[0]
