"""The views that the next pitch is chosen by. They use only what is known before it sounds.

Only those of the bar need a beat. Elsewhere lengths are compared with each other, so a doubled or
drifting pulse cannot mislead them. A name that ends in -1 looks one note back, -2 two notes,
and so on.
"""

from sideman.models.hypernetwork.views import Views, levels, signed
from sideman.models.melody.features import form
from sideman.models.melody.notation.relations import KINDS
from sideman.models.melody.notation.staff import CHORD_ROLES, DEGREES, SOLFA, WEIGHTS

VIEWS = Views()
RECENT_NOTES = 4
OPENING_NOTES = 16
OPENING_PITCHES = range(48, 90)

_SEMITONES = [*signed(13), "?"]
_STEPS = [*signed(5), "?"]
_CONTOURS = ["leap down", "step down", "same", "step up", "leap up", "?"]
_LENGTHS = [*signed(3), "?"]  # against the usual length; a dot adds one


def _recent(name: str, labels: list[str]) -> int:
    """A view of each recent note, in consecutive rows."""
    return min(VIEWS.context(f"{name}-{back + 1}", labels) for back in range(RECENT_NOTES))


# The last few notes, and the move from them.
MODE = VIEWS.context("mode", ["major", "minor", "?"])
DEGREE_1 = VIEWS.context("degree-1", DEGREES)
INTERVAL_1 = VIEWS.context("interval-1", _SEMITONES)
SOLFA_1 = _recent("solfa", SOLFA)
STEP_1 = _recent("step", _STEPS)
CONTOUR_1 = _recent("contour", _CONTOURS)
LENGTH_1 = _recent("length", _LENGTHS)
LENGTHENING = VIEWS.context("lengthening", _LENGTHS)  # the last note against the one before
HEARD = VIEWS.context("heard", levels(8))  # how much of the melody there has been
SINCE_LONG = VIEWS.context("since-long", levels(8))  # notes into the phrase
DENSITY = VIEWS.context("density", levels(5))  # notes in the last two seconds
DEGREE = VIEWS.option("degree", DEGREES)
SYLLABLE = VIEWS.option("solfa", SOLFA)
INTERVAL = VIEWS.option("interval", _SEMITONES)
STEP = VIEWS.option("step", _STEPS)
CONTOUR = VIEWS.option("contour", _CONTOURS)
FROM_2 = VIEWS.option("from-2", _SEMITONES)
FROM_FIRST = VIEWS.option("from-first", _SEMITONES)
CHORD = VIEWS.option("chord", CHORD_ROLES)
OPENING = VIEWS.option("opening", [*OPENING_PITCHES, "?"])  # the pitch itself, until a key is clear

# The melody's habits so far.
HEIGHT_1 = VIEWS.context("height-1", signed(3))
COMPASS = VIEWS.context("compass", levels(6))
HEIGHT = VIEWS.option("height", signed(8))  # over the mean pitch
BEYOND = VIEWS.option("beyond", signed(5))  # the range so far
FROM_CENTRE = VIEWS.option("from-centre", range(12))  # semitones over the most held pitch class
USED = VIEWS.option("used", levels(8))
CLASS_USED = VIEWS.option("class-used", levels(8))
STEP_USED = VIEWS.option("step-used", levels(8))
NEIGHBOURS = VIEWS.option("neighbours", ["neither", "upper", "lower", "both"])  # held more than it
DIATONIC = VIEWS.option("diatonic", levels(5))  # how surely it is in the scale played so far
LATELY = VIEWS.option("lately", ["never", 1, 2, 3, 4, "5-8", "9-16", "17-32", "33+"])  # notes ago
FOLLOWED = VIEWS.option("followed", [0, 1, 2, "3-4", "5+"])  # times it came after the last pitch
PRECEDED = VIEWS.option("preceded", [0, 1, "2+"])

# What came next at earlier moments like this one.
FAMILIAR = VIEWS.context("familiar", levels(8))  # how like the past the last pitches are
SEQUENTIAL = VIEWS.context("sequential", levels(8))  # and the last steps
METRE = VIEWS.context("metre", [*levels(5), "?"])  # how long the notes whole bars ago were
ECHO = VIEWS.option("echo", levels(12))  # its pitch followed these pitches
SEQUENCE = VIEWS.option("sequence", levels(12))  # its step followed these steps
PARALLEL = VIEWS.option("parallel", levels(12))  # its pitch followed this rhythm
PARALLEL_STEP = VIEWS.option("parallel-step", levels(12))
AGREEMENT = VIEWS.option("agreement", levels(6))  # of the echo, the sequence and the parallel
FROM_ECHO = VIEWS.option("from-echo", _STEPS)  # from the note that followed the closest parallel
PITCH_RUN = VIEWS.option("pitch-run", levels(8))  # how long an exact repeat it would extend
STEP_RUN = VIEWS.option("step-run", levels(8))

# The bar and the phrase.
TIME = VIEWS.context("time", form.TIMES)
WEIGHT = VIEWS.context("weight", WEIGHTS)
WEIGHT_1 = VIEWS.context("weight-1", WEIGHTS)
PROGRESS = VIEWS.context("progress", form.PROGRESS)
TURN = VIEWS.context("turn", form.TURNS)
RELATION = VIEWS.context("relation", KINDS)
TO_CLOSE = VIEWS.context("to-close", form.TO_CLOSE)
GOAL = VIEWS.context("goal", DEGREES)
FROM_GOAL = VIEWS.option("from-goal", [*signed(7), "?"])
FROM_ACCENT = VIEWS.option("from-accent", _STEPS)  # from the latest note on a strong beat

# The same place in earlier bars: each has a row for each of form.LAGS.
MEETS = form.lagged(VIEWS.context, "meets", form.MEETINGS)
FOLLOWS = form.lagged(VIEWS.context, "follows", form.LIKENESS)  # the pitches that led there
MIRRORS = form.lagged(VIEWS.context, "mirrors", form.LIKENESS)  # and the steps
FROM_EARLIER = form.lagged(VIEWS.option, "from", [*signed(3), "?"])  # steps from the note there
TURN_EARLIER = form.lagged(VIEWS.option, "turn", [*signed(2), "?"])  # its step, less that note's
RESTATED = VIEWS.option("restated", levels(8))  # by all of them together

# The chord now and next.
QUALITIES = ["major", "minor", "seventh", "minor seventh", "diminished", "suspended", "?"]
QUALITY = VIEWS.context("quality", QUALITIES)
CHORD_1 = VIEWS.context("chord-1", CHORD_ROLES)  # of the last note, in the present chord
CHANGE = VIEWS.context("change", ["?", "just now", "half a beat", "a beat", "two beats", "later"])
OVER_ROOT = VIEWS.option("over-root", [*range(12), "?"])
NEXT_CHORD = VIEWS.option("next-chord", CHORD_ROLES)
