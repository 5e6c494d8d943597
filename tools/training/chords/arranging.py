"""Practice music whose chords and melody are known. Part 0 is the tune, and part 1 the rest."""

from collections.abc import Callable
from random import Random
from typing import Literal

import numpy as np

from sideman.models.music.chords import QUALITY_STEPS, Chord, ChordChange
from sideman.models.music.keys import KEYS, Key
from sideman.models.music.performance import NOTE, Notes, Performance
from sideman.tools.corpus.harmonised import Harmonised
from sideman.tools.synthetic import progressions
from sideman.tools.synthetic.comping import COMPING_PART, MELODY_PART, TEXTURES, Hands, comping
from sideman.tools.synthetic.comping_figures import comp
from sideman.tools.synthetic.harmony import Harmony
from sideman.tools.synthetic.pieces import keyboard_piece

Arrangement = Literal["comped", "hymn", "figured"]
PracticeIdiom = Literal["comping", "classical", "struck"]

# Turned over, any other chord reads as one on another root, as Am7 over C is C6.
_INVERTED = ("maj", "min", "7", "maj7")
_TRIADS = [Chord(root, quality).pitch_classes for root in range(12) for quality in ("maj", "min")]
_HYMN_NOTES = 48
_TUNE_VELOCITY = 80


def practice_piece(idiom: PracticeIdiom, rng: Random) -> Harmonised:
    if idiom == "classical":
        return _in_figures(progressions.classical(rng.choice(KEYS), rng), rng)
    if idiom == "struck":
        return _struck_chords(rng)
    texture = rng.choice(TEXTURES)
    # The top voice of a hymn is always its tune.
    hands: Hands | None = "both" if texture == "hymn" else None
    bars = rng.choice((8, 12, 16, 24))
    made = comping(f"practice {rng.random()}", texture=texture, hands=hands, bars=bars)
    return Harmonised(made.performance, made.chords)


def arranged(piece: Harmonised, arrangement: Arrangement, rng: Random) -> Harmonised | None:
    """None if the piece lacks the chords or the beats that the arrangement needs."""
    return _ARRANGERS[arrangement](piece, rng)


def _struck_chords(rng: Random) -> Harmonised:
    """Chords of every quality and in no key, as a player tries them out."""
    notes, chords, onset_s = [], [], 0.0
    spread_s, has_bass = rng.choice((0, 0.01, 0.025, 0.04)), rng.random() < 0.6
    for _ in range(rng.randint(3, 12)):
        quality = rng.choice([*QUALITY_STEPS, "maj", "maj", "min", "min", "7", "min7"])
        is_inverted = quality in _INVERTED and rng.random() < 0.35
        bass_step = rng.choice(QUALITY_STEPS[quality]) if is_inverted else 0
        chord = Chord(rng.randrange(12), quality, bass_step)
        bass = chord.bass + (rng.choice((36, 48)) if has_bass else 48)
        floor = max(bass + 1, rng.randrange(50, 66)) if has_bass else bass + 1
        tones = [t for t in chord.pitch_classes if t != chord.bass or rng.random() < 0.4]
        upper = [floor + (tone - floor) % 12 + 12 * (rng.random() < 0.1) for tone in tones]
        chords.append(ChordChange(onset_s, chord))
        length_s, touch = rng.uniform(0.5, 2.5), rng.uniform(0.5, 1)
        for _ in range(rng.choice((1, 1, 1, 2, 4))):
            for pitch in (bass, *upper):
                late_s, release_s = rng.random() * spread_s, onset_s + touch * length_s
                notes.append((onset_s + late_s, release_s, pitch, 75, COMPING_PART))
            onset_s += length_s
    return Harmonised(Performance(np.array(sorted(notes), NOTE)), chords)


def _comped(piece: Harmonised, rng: Random) -> Harmonised | None:
    """A real tune and its changes, over generated comping or replaced by it."""
    if piece.beats is None or not any(chord for _, chord in piece.chords):
        return None
    first = int(np.argmax(piece.beats.places == 1))
    beats_s, metre = piece.beats.times_s[first:][:256], piece.beats.metres[first]
    beats_s = beats_s[: len(beats_s) // metre.beats * metre.beats]
    if len(beats_s) == 0:
        return None
    starts_s, harmonies = _harmonies(piece)
    places = np.searchsorted(starts_s[1:], beats_s + 0.05)
    by_beat = [harmonies[place] for place in places]
    # The tune is played throughout, or never, or for four bars in every eight.
    turns = np.array(rng.choice(((True, True), (True, True), (False, False), (True, False))))
    has_tune = turns[np.arange(len(beats_s)) // (4 * metre.beats) % 2]
    texture = rng.choice([one for one in TEXTURES if one not in ("boogie", "hymn")])
    written = np.array(
        [
            note
            for under_tune in np.unique(has_tune).tolist()
            for note in comp(texture, metre, by_beat, not under_tune, rng)
            if has_tune[int(note[0])] == under_tune
        ]
    )
    left = np.zeros(len(written), NOTE)
    left["onset_s"] = piece.beats.seconds_at(first + written[:, 0])
    ends = first + written[:, 0] + rng.uniform(0.7, 1) * written[:, 1]
    left["release_s"], left["pitch"] = piece.beats.seconds_at(ends), written[:, 2]
    left["velocity"], left["part"] = rng.randrange(56, 84), COMPING_PART
    tune = _as_tune(piece, rng.uniform(67, 79))
    tune = tune[tune["onset_s"] < beats_s[-1]]
    tune = tune[has_tune[np.searchsorted(beats_s[1:], tune["onset_s"] + 0.05)]]
    chords = [ChordChange(at_s, one.chord) for at_s, one in zip(beats_s, by_beat, strict=True)]
    chords = [
        new
        for old, new in zip([None, *by_beat], chords, strict=False)
        if not old or old.chord != new.chord
    ]
    return Harmonised(_together(tune, left), chords)


def _hymn(piece: Harmonised, rng: Random) -> Harmonised:
    """A real tune with three voices under it, mostly note against note, and no louder."""
    first = rng.randrange(max(len(piece.performance.notes) - _HYMN_NOTES, 1))
    tune = _as_tune(piece, rng.uniform(66, 75))[first : first + _HYMN_NOTES]
    slowing = max(rng.uniform(0.35, 1.1) / np.median(np.diff(tune["onset_s"], append=1e3)), 1)
    tune["onset_s"] *= slowing
    tune["release_s"] *= slowing
    if rng.random() < 0.5:  # in plain crotchets, with a minim now and then
        beats = np.array(rng.choices((1, 2), (7, 1), k=len(tune))) * rng.uniform(0.4, 1.1)
        tune["onset_s"] = np.cumsum(beats) - beats
        tune["release_s"] = tune["onset_s"] + beats * rng.uniform(0.85, 1)
    scale = set(np.argsort(np.bincount(tune["pitch"] % 12, minlength=12))[-7:].tolist())
    passing, tying = (max(rng.uniform(-0.2, 0.4), 0) for _ in range(2))
    opening, shortest_s = rng.random(), rng.uniform(0.2, 0.7)
    voices: list[list[list[float]]] = [[], [], []]  # of onset, release and pitch
    struck_s, tries = -np.inf, rng.choice((1, 3, 8))
    pitches = (0, 0, 0)
    for onset_s, release_s, top, *_ in tune.tolist():
        is_passing = onset_s - struck_s < shortest_s
        struck_s = struck_s if is_passing else onset_s
        # Of several voicings, the one that moves the inner voices least.
        choices = [_voices_under(top, scale, opening, rng) for _ in range(tries)]
        moves = [abs(one[0] - pitches[0]) + abs(one[1] - pitches[1]) for one in choices]
        pitches = choices[moves.index(min(moves))]
        for voice, pitch in zip(voices, pitches, strict=True):
            if is_passing or (voice and voice[-1][2] == pitch and rng.random() < tying):
                voice[-1][1] = release_s
            elif rng.random() < passing and release_s - onset_s > 0.4:
                middle_s, step = (onset_s + release_s) / 2, rng.choice((-2, -1, 1, 2))
                voice += [[onset_s, middle_s, pitch], [middle_s, release_s, pitch + step]]
            else:
                voice.append([onset_s, release_s, pitch])
    below = [(*note, _TUNE_VELOCITY, COMPING_PART) for voice in voices for note in voice]
    return Harmonised(_together(tune, np.array(below, NOTE)), [])


def _voices_under(top: int, scale: set[int], opening: float, rng: Random) -> tuple[int, int, int]:
    """Alto, tenor and bass. `opening` is the chance that a voice passes over the nearest tone."""
    own = [tones for tones in _TRIADS if top % 12 in tones]
    tones = max(own, key=lambda tones: len(scale.intersection(tones)) + rng.random())
    lower = [pitch for pitch in range(top - 1, top - 30, -1) if pitch % 12 in tones]
    alto = int(rng.random() < opening)
    tenor = lower[alto + 1 + (rng.random() < opening)]
    bass = tenor - (tenor - rng.choice((tones[0], tones[0], tones[1]))) % 12
    return lower[alto], tenor, bass - 12 * (bass > rng.randint(48, 60))


def _figured(piece: Harmonised, rng: Random) -> Harmonised | None:
    """A real progression in new keyboard figures."""
    if not any(chord for _, chord in piece.chords):
        return None
    starts_s, harmonies = _harmonies(piece)
    lengths_s = np.diff(starts_s, append=piece.performance.end_s)
    counts = np.clip(np.round(lengths_s / np.median(lengths_s).clip(0.1)), 1, 3).astype(int)
    held = [one for one, count in zip(harmonies, counts, strict=True) for _ in range(count)]
    first = rng.randrange(max(len(held) - 48, 1))
    return _in_figures(held[first : first + 48], rng)


def _in_figures(harmonies: list[Harmony], rng: Random) -> Harmonised:
    beats, beat_s = rng.choice((1, 2, 2, 2, 3, 4)), rng.uniform(0.35, 0.75)
    chords = [ChordChange(at * beats * beat_s, one.chord) for at, one in enumerate(harmonies)]
    return Harmonised(keyboard_piece(harmonies, beats, beat_s, rng).performance, chords)


def _harmonies(piece: Harmonised) -> tuple[list[float], list[Harmony]]:
    """Each known chord's start, and the chord in the key that the piece's notes fit best."""
    counts = np.bincount(piece.performance.notes["pitch"] % 12, minlength=12)
    key: Key = max(KEYS[:12], key=lambda key: counts[list(key.scale)].sum())
    known = [(time_s, chord) for time_s, chord in piece.chords if chord]
    return [time_s for time_s, _ in known], [Harmony(c, c.scale(key), key) for _, c in known]


def _as_tune(piece: Harmonised, middle_pitch: float) -> Notes:
    tune = piece.performance.notes.copy()
    tune["pitch"] += 12 * round((middle_pitch - np.median(tune["pitch"])) / 12)
    tune["velocity"], tune["part"] = _TUNE_VELOCITY, MELODY_PART
    return tune


def _together(tune: Notes, rest: Notes) -> Performance:
    notes = np.concatenate([tune, rest], dtype=NOTE)
    notes["pitch"] = notes["pitch"].clip(0, 127)
    return Performance(notes[np.argsort(notes["onset_s"], kind="stable")])


_ARRANGERS: dict[Arrangement, Callable[[Harmonised, Random], Harmonised | None]] = {
    "comped": _comped,
    "hymn": _hymn,
    "figured": _figured,
}
