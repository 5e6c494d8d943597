"""Generated comping, with or without a tune, whose beats, chords and scales are known."""

from dataclasses import dataclass
from random import Random
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from sideman.models.music.beat_map import BeatMap
from sideman.models.music.chords import ChordChange
from sideman.models.music.performance import NOTE, Notes, Performance
from sideman.models.music.scales import Scale, ScaleName
from sideman.models.music.timeline import Metre
from sideman.tools.synthetic.comping_figures import Texture, comp
from sideman.tools.synthetic.comping_tunes import tune
from sideman.tools.synthetic.harmony import Harmony
from sideman.tools.synthetic.progressions import Form, one_round
from sideman.tools.synthetic.variations import pedalling

# A tune over the left hand; comping in two hands; the left hand alone; the tune alone.
Hands = Literal["both", "comping", "left", "tune"]

TEXTURES: tuple[Texture, ...] = get_args(Texture)
FORMS: tuple[Form, ...] = get_args(Form)
METRES = tuple(map(Metre.parse, ("2/4", "3/4", "4/4", "6/8", "9/8", "12/8")))
MELODY_PART, COMPING_PART = 0, 1

_METRE_WEIGHTS = (2, 4, 10, 2.5, 0.7, 1.2)
_SWUNG = ("charleston", "stride", "boogie", "walking")
_PEDALLED = ("block", "ballad", "pop", "alberti", "hymn")
_SCALE_NAMES: dict[Form, tuple[ScaleName, ...]] = {
    "blues": ("blues", "blues", "blues", "minor"),
    "vamp": ("dorian", "mixolydian"),
}
_LEAD_IN_S = 0.5


class ScaleChange(NamedTuple):
    time_s: float
    scale: Scale


@dataclass(frozen=True)
class Comping:
    performance: Performance
    beats: BeatMap  # from the upbeat, if there is one, to the closing bar line
    chords: list[ChordChange]  # as written: a pushed chord sounds half a beat sooner
    scales: list[ScaleChange]
    texture: Texture
    form: Form
    hands: Hands
    metre: Metre
    tempo_bpm: float
    swing: float
    loop_bars: int

    @property
    def is_melody(self) -> NDArray[np.bool_]:
        return np.asarray(self.performance.notes["part"] == MELODY_PART)

    @property
    def bar_lines_s(self) -> NDArray[np.float64]:
        return np.asarray(self.beats.times_s[self.beats.places == 1])


def comping(
    seed: int | str,
    *,
    texture: Texture | None = None,
    metre: Metre | None = None,
    tempo_bpm: float | None = None,
    form: Form | None = None,
    scale: Scale | None = None,
    hands: Hands | None = None,
    bars: int = 24,
    loop_bars: int | None = None,
    swing: float | None = None,
    upbeat_beats: float | None = None,
    pedal: bool | None = None,
    unevenness_s: float | None = None,
    drift: float | None = None,
    lift: int = 0,
) -> Comping:
    """Whatever is not given is drawn at random.

    `drift` is how far the tempo wanders, as a share. `lift` moves the key by so many semitones
    from the first round that starts in the second half.
    """
    rng = Random(f"comping {seed}")
    texture = texture or rng.choice(TEXTURES)
    metre = metre or rng.choices(METRES, _METRE_WEIGHTS)[0]
    tempo_bpm = tempo_bpm or 60 * (200 / 60) ** (rng.random() * (0.7 if metre.is_compound else 1))
    form = form or _draw_form(texture, scale, loop_bars, rng)
    names = _SCALE_NAMES.get(form, ("major", "major", "minor"))
    scale = scale or Scale(rng.randrange(12), rng.choice(names))
    hands = hands or rng.choices(get_args(Hands), (10, 6, 2, 2))[0]
    has_tune = hands in ("both", "tune")
    if swing is None:
        is_swung = not metre.is_compound and rng.random() < (0.75 if texture in _SWUNG else 0.05)
        swing = rng.uniform(0.58, 0.7) if is_swung else 0.5
    if upbeat_beats is None:
        upbeat_beats = rng.choice((0, 0, 0, 1, 1 / 3 if metre.is_compound else 0.5))
    upbeat_beats *= has_tune

    loop = one_round(form, scale, loop_bars, rng)
    lifted_bar = -(-bars // 2 // len(loop)) * len(loop) if lift else bars
    by_beat: list[Harmony] = []
    scales: list[Scale] = []
    for bar in range(bars):
        shift, chords = lift * (bar >= lifted_bar), loop[bar % len(loop)]
        by_beat += [
            chords[beat * len(chords) // metre.beats].transposed(shift)
            for beat in range(metre.beats)
        ]
        scales += [scale.transposed(shift)] * metre.beats

    parts = {}
    if has_tune:
        parts[MELODY_PART] = tune(metre, by_beat, scales, upbeat_beats, texture == "hymn", rng)
    if hands != "tune":
        parts[COMPING_PART] = comp(texture, metre, by_beat, hands == "comping", rng)
    written = np.array([(*note, part) for part, notes in parts.items() for note in notes])

    noise = np.random.default_rng(rng.getrandbits(32))
    first = -int(np.ceil(upbeat_beats))
    drift = rng.choice((0, 0.01, 0.03)) if drift is None else drift
    beats = _beat_map(range(first, len(by_beat) + 1), metre, tempo_bpm, drift, noise)
    unevenness_s = rng.uniform(0.002, 0.018) if unevenness_s is None else unevenness_s
    notes = _played(written, beats, first, swing, unevenness_s, noise)
    starts_s = beats.times_s[-first:].tolist()
    changes = [
        ChordChange(starts_s[beat], one.chord)
        for beat, one in enumerate(by_beat)
        if beat == 0 or one.chord != by_beat[beat - 1].chord
    ]
    performance = Performance(notes)
    if pedal or (pedal is None and texture in _PEDALLED and hands != "tune" and rng.random() < 0.5):
        lifts_s = np.union1d([change.time_s for change in changes], starts_s[: -1 : metre.beats])
        performance = Performance(notes, pedalling(lifts_s, performance.end_s, notes))
    scale_changes = [ScaleChange(0.0, scale)]
    if lifted_bar < bars:
        scale_changes.append(ScaleChange(starts_s[lifted_bar * metre.beats], scales[-1]))
    return Comping(
        performance, beats, changes, scale_changes, texture, form, hands, metre, tempo_bpm, swing,
        len(loop),
    )  # fmt: skip


def _draw_form(texture: Texture, scale: Scale | None, loop_bars: int | None, rng: Random) -> Form:
    suited: dict[Texture, Form] = {"boogie": "blues", "walking": "two-five-one", "pop": "loop"}
    suited |= {"charleston": "two-five-one", "hymn": "period", "alberti": "period"}
    forms = [*FORMS, "loop", *[suited.get(texture, "loop")] * 4]
    if scale is not None:
        forms = [form for form in forms if scale.name in _SCALE_NAMES.get(form, ("major", "minor"))]
    if loop_bars not in (None, 12):
        forms = [form for form in forms if form != "blues"] or forms
    return rng.choice(forms)


def _beat_map(
    beats: range, metre: Metre, tempo_bpm: float, drift: float, noise: np.random.Generator
) -> BeatMap:
    counts = np.array(beats)
    waves = np.sin(counts[:, None] / noise.uniform(2, 12, 2) + noise.uniform(0, 2 * np.pi, 2))
    periods_s = 60 / tempo_bpm * (1 + drift * waves.sum(axis=1))
    times_s = _LEAD_IN_S + np.cumsum(periods_s) - periods_s
    return BeatMap(times_s, counts % metre.beats + 1, (metre,) * len(counts))


def _played(
    written: NDArray[np.float64],
    beats: BeatMap,
    first_beat: int,
    swing: float,
    unevenness_s: float,
    noise: np.random.Generator,
) -> Notes:
    """From rows of onset, length, pitch and part, with a hand's swing, accents and unevenness."""
    onsets, lengths, pitches, parts = written.T
    is_tune = parts == MELODY_PART

    def seconds(at: NDArray[np.float64]) -> NDArray[np.float64]:
        return beats.seconds_at(
            at // 1 + np.interp(at % 1, (0, 0.5, 1), (0, swing, 1)) - first_beat
        )

    # The notes of a chord err mostly together.
    _, strike = np.unique(onsets.round(3) + 1e-4 * parts, return_inverse=True)
    errors = 0.9 * noise.normal(size=len(onsets))[strike] + 0.4 * noise.normal(size=len(onsets))
    touch = np.where(is_tune, noise.uniform(0.8, 1), noise.uniform(0.55, 1))
    touch = np.where(lengths > 1, 1 - (1 - touch) / np.maximum(lengths, 1), touch)
    notes = np.zeros(len(onsets), NOTE)
    notes["onset_s"] = seconds(onsets) + unevenness_s * errors.clip(-3, 3)
    notes["release_s"] = notes["onset_s"] + touch * (seconds(onsets + lengths) - seconds(onsets))
    accent = (onsets % 1 == 0) / 2 + (onsets % beats.metres[0].beats == 0)
    loudness = noise.uniform(48, 88) + noise.uniform(0, 18) * is_tune + noise.uniform(0, 9) * accent
    notes["velocity"] = (loudness + noise.normal(0, noise.uniform(1, 7), len(onsets))).clip(15, 127)
    notes["pitch"], notes["part"] = pitches, parts
    return _one_finger_a_key(np.sort(notes, order=["pitch", "onset_s"]))


def _one_finger_a_key(by_pitch: Notes) -> Notes:
    is_again = np.diff(by_pitch["pitch"]) == 0
    is_doubled = is_again & (np.diff(by_pitch["onset_s"]) < 0.045)
    is_tune = by_pitch["part"] == MELODY_PART
    drops_first = is_doubled & is_tune[1:]
    notes = by_pitch[~(np.append(drops_first, False) | np.append(False, is_doubled & ~drops_first))]
    next_s = np.where(np.diff(notes["pitch"]) == 0, notes["onset_s"][1:] - 0.01, np.inf)
    notes["release_s"] = np.minimum(notes["release_s"], np.append(next_s, np.inf))
    return np.sort(notes, order="onset_s")
