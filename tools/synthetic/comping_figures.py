"""The figures that people comp with, bar by bar. Times are in beats from the first bar line.

A figure is written with `|` between its beats, and each beat is shared evenly among its steps:

    B  the bass       F  its alternate, a fifth   W  a walking bass    c  the voicing
    0 to 6  the chord's tones, up from the bass   -  hold              .  rest
    f s v o  the fifth, sixth, seventh and octave of a boogie; m and t are its thirds
    >  pushed: the step takes the chord of the next beat
"""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Literal

from sideman.models.music.timeline import Metre
from sideman.tools.synthetic.harmony import Harmony
from sideman.tools.synthetic.textures import Played, next_in, pitches_of

Texture = Literal[
    "block", "charleston", "stride", "oom-pah", "boogie", "walking", "alberti", "ballad", "pop",
    "hymn",
]  # fmt: skip

# A figure is repeated or cut to fill the bar.
_SIMPLE: dict[Texture, str] = {
    "block": "Bc|-|-|-, Bc|-|Bc|-, Bc|c|c|c, c|-|-|-, Bc|-|-|., Bc c|c c|c c|c c, c|c, Bc|-|c|c",
    "charleston": """Bc|. c|-|., Bc|- c|-|-, c|. c|.|., Bc .|. Bc|-|., Bc|. c|F|., c|- c|-|. >c,
        B c|.|c|.""",
    "stride": "B|c|F|c, B|c|B|c, B|c|F|c, B|c|c|F, B|c|F|c >B, B4|c|F|c",
    "oom-pah": "B|c|F|c, B c|F c, B|c|B|c, B|c|c|c, B c|B c, B|c c|F|c, B c|c c|F c|c c",
    "boogie": """B B|t t|f f|s f, Bf Bf|Bs Bs, B t|f s|v s|f t, B|t|f|s, B o|t o|f o|s o,
        B B|m t|f B|s f, Bf Bf|Bs Bf, Bf Bf|Bs Bs|Bv Bv|Bs Bs""",
    "walking": """Wc|W c|W|W, W|Wc|W|Wc, Wc|W|W|W >c, W c|W|Wc|W, Wc|W|Wc|W, Wc|Wc|Wc|Wc,
        Wc|W|W|W, W|W c|W|W >c""",
    "alberti": "0 2|1 2, 0 2|1 2, 0 2 1 2, 0 1|2 1, 0 2|1 2|1 2|1 2, 0|2|1|2, 0 12|0 12",
    "ballad": """0 2|3 4|-|-, 0 2|3 2, 0 2|3 2|4 2|3 2, 0 1|2 3|4 3|2 1, 0|2|3|2, 0 2|4 2,
        0 2|3|4|-, 0 2 3 4|5|-|-, 0 2|3 4|5 4|3 2, 0 2|34|2|34, 0 1 2|3 2 1""",
    "pop": """Bc|- c|-|c >Bc, Bc|- Bc|-|Bc, Bc|c B|c|c >Bc, Bc|- >Bc|-|- >Bc, Bc - - c|- - c -,
        Bc|c - - B|- c|c, -|c|B c|- >Bc, B|c|. B|c >Bc, Bc|- B|c|- >Bc, Bc c|B c|c B|c c""",
    "hymn": "Bc, Bc, Bc|-|Bc|Bc, Bc|Bc|Bc|-, Wc",
}
_IN_THREE: dict[Texture, str] = {
    "stride": "B|c|c, B|c|-, B4|c|c",
    "oom-pah": "B|c|c, B|c|c, B|c|c, B|c|., B|c|-, B c|c|c, B|c c|c",
    "pop": "Bc|- c|-, Bc|c|c >Bc, Bc|- c|c, B c|-|c >Bc",
}
_COMPOUND: dict[Texture, str] = {
    "block": "Bc|-|-|-, Bc, Bc|c, Bc c c|c c c, Bc - c|c - c",
    "oom-pah": "B c c|F c c, B - c|F - c, B . c|F . c, B c c|c c c, B c -|F c -",
    "alberti": "0 1 2, 0 2 1|2 1 2, 0 1 2|3 2 1, 0 2 1",
    "ballad": "0 2 3|4 3 2, 0 2 3|4, 0 1 2|3 2 1, 0 2 4|3 2 1, 0 2 3|4 5 4|3 4 3|2 3 2",
}
# What the right hand adds, in two-handed comping, to a figure that has no chords of its own.
_RIGHT_HANDS: dict[Texture, str] = {
    "boogie": "c|. c|.|., .|c, c|-|-|-, . c, c|.|.|. >c",
    "ballad": "c|-|-|-, c|-, c, .|c|-|-",
    "alberti": "c|-|-|-, c|-, c",
}
_BOOGIE_STEPS = {"m": 3, "f": 7, "s": 9, "v": 10, "o": 12}
_LOWEST_BASSES: dict[Texture, tuple[int, int]] = {
    "alberti": (43, 52),
    "ballad": (36, 47),
    "boogie": (31, 41),
    "walking": (28, 38),
    "hymn": (38, 44),
}
_VOICINGS: dict[Texture, tuple[str, ...]] = {
    "walking": ("shell", "rootless"),
    "charleston": ("shell", "rootless", "close", "close"),
    "stride": ("close", "close", "shell"),
    "hymn": ("open", "open", "close"),
}


def comp(
    texture: Texture, metre: Metre, by_beat: Sequence[Harmony], has_both_hands: bool, rng: Random
) -> Played:
    """One player's way with a texture: a figure, with another for a change now and then."""
    table = _COMPOUND if metre.is_compound else _IN_THREE if metre.beats == 3 else {}
    usual, other = rng.choices(table.get(texture, _SIMPLE[texture]).split(","), k=2)
    changing = rng.choice((0, 0.1, 0.4))
    hand = _ComperHand(texture, by_beat, has_both_hands, rng)
    if has_both_hands and texture in _RIGHT_HANDS:
        right = _ComperHand(texture, by_beat, has_both_hands, rng)
        chords = rng.choice(_RIGHT_HANDS[texture].split(","))
        for bar in range(0, len(by_beat), metre.beats):
            yield from right.bar(chords, bar, metre)
    for bar in range(0, len(by_beat), metre.beats):
        figure = other if rng.random() < changing else usual
        yield from hand.bar(
            figure.replace("-", "Bc", 1) if _lacks_push(figure, bar, usual, other) else figure,
            bar,
            metre,
        )


def _lacks_push(figure: str, bar: int, usual: str, other: str) -> bool:
    """A bar may open with a tie only if the bar before was sure to push into it."""
    return figure.strip().startswith("-") and (bar == 0 or not (">" in usual and ">" in other))


def _steps(figure: str, metre: Metre) -> Iterator[tuple[float, str]]:
    cells = figure.split("|")
    for beat in range(metre.beats):
        steps = cells[beat % len(cells)].split()
        if metre.is_compound and len(steps) in (2, 4):
            steps = [steps[0], "-", steps[-1]] if len(steps) == 2 else steps[:3]
        for place, step in enumerate(steps):
            yield beat + place / len(steps), step


class _ComperHand:
    def __init__(
        self, texture: Texture, by_beat: Sequence[Harmony], has_both_hands: bool, rng: Random
    ) -> None:
        self._by_beat, self._rng = by_beat, rng
        self._voicing = rng.choice(_VOICINGS.get(texture, ("close", "close", "close", "open")))
        self._lowest = rng.randrange(*_LOWEST_BASSES.get(texture, (31, 44)))
        self._floor = rng.randrange(53, 64) if has_both_hands else rng.randrange(48, 55)
        if texture in _RIGHT_HANDS:
            self._floor = rng.randrange(59, 67)
        self._doubles_bass = texture in ("block", "pop", "stride") and rng.random() < 0.3
        self._holds_bass = texture in ("block", "pop", "ballad") and rng.random() < 0.6
        self._alternates_bars = texture in ("oom-pah", "stride") and rng.random() < 0.6
        self._walked = self._lowest + 7
        self._last_struck: Harmony | None = None

    def bar(self, figure: str, start: int, metre: Metre) -> Played:
        steps = []
        for beat, step in _steps(figure, metre):
            harmony = self._at(int(start + beat) + (">" in step))
            is_new = harmony != self._last_struck
            if is_new and step in "-." and beat % 1 == 0 and ("c" in figure or beat > 0):
                step = "Bc" if "B" in figure and "c" in figure else "c" if "c" in figure else "0"
            elif is_new and beat % 1 == 0:
                step = "0" if step.isdigit() else step.replace("F", "B")
            elif self._alternates_bars and step == "B" and "F" not in figure and beat == 0:
                step = "F" if start // metre.beats % 2 else "B"
            if step not in "-.":
                self._last_struck = harmony
            if step != "-":
                steps.append((start + beat, step, harmony))
        end = start + metre.beats
        for at, (onset, step, harmony) in enumerate(steps):
            later = steps[at + 1 :]
            for sign in step.strip(">."):
                enders = [
                    beat
                    for beat, other, next_harmony in later
                    if self._ends(sign, other) or next_harmony != harmony
                ]
                until = enders[0] if enders else end + (">" in step and figure.strip()[0] == "-")
                for pitch in self._pitches(sign, harmony, int(onset)):
                    yield onset, until - onset, pitch

    def _ends(self, sign: str, later_step: str) -> bool:
        if sign == "W" or (sign in "B0" and self._holds_bass):
            return sign in later_step
        return later_step != "W"

    def _at(self, beat: int) -> Harmony:
        return self._by_beat[min(beat, len(self._by_beat) - 1)]

    def _pitches(self, sign: str, harmony: Harmony, beat: int) -> list[int]:
        bass = self._lowest + (harmony.bass - self._lowest) % 12
        if sign == "B":
            return [bass, bass + (12 if bass < 40 else -12)] if self._doubles_bass else [bass]
        if sign == "F":
            return [self._lowest + (harmony.tones[2] - self._lowest) % 12]
        if sign == "c":
            return self._voiced(harmony)
        if sign == "W":
            return [self._walk(harmony, beat, bass)]
        if sign.isdigit():
            # An arpeggio keeps a triad's span, so a fourth tone takes the place of the fifth.
            tones = harmony.tones[:2] + harmony.tones[-1:]
            return [[bass, *(pitch for pitch in pitches_of(tones) if pitch > bass)][int(sign)]]
        third = (harmony.tones[1] - harmony.tones[0]) % 12
        return [bass - harmony.chord.bass_step + _BOOGIE_STEPS.get(sign, third)]

    def _voiced(self, harmony: Harmony) -> list[int]:
        tones = harmony.tones
        if len(tones) == 4 and self._voicing == "shell":
            tones = tones[1::2]
        elif len(tones) == 4 and self._voicing == "rootless":
            ninth = (tones[0] + 2) % 12
            tones = (*tones[1:], ninth) if ninth in harmony.scale else tones[1:]
        pitches = sorted(self._floor + (tone - self._floor) % 12 for tone in tones)
        if self._voicing == "open":
            pitches[-2] += 12 if pitches[-2] < 54 else -12
        return pitches

    def _walk(self, harmony: Harmony, beat: int, bass: int) -> int:
        coming = self._at(beat + 1)
        direction = 1 if self._walked < self._lowest + self._rng.randrange(3, 14) else -1
        if beat == 0 or self._at(beat - 1) != harmony:
            self._walked = min(bass, bass + 12, key=lambda pitch: abs(pitch - self._walked))
        elif coming != harmony and self._rng.random() < 0.7:
            target = self._lowest + (coming.bass - self._lowest) % 12
            self._walked = target + self._rng.choice((-1, 1, 7))
        else:
            pool = harmony.scale if beat % 2 and self._rng.random() < 0.5 else harmony.tones
            self._walked = next_in(pool, self._walked, direction)
        return self._walked
