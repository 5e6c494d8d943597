"""Cues, tunes and improvisers for tests."""

from functools import cache

import numpy as np

from sideman.models.melody.improviser import Improviser
from sideman.models.melody.notation.melodies import Tune
from sideman.models.melody.turn import CuePhrase
from sideman.models.music.beat_map import BeatMap
from sideman.models.music.chord_symbols import read_symbol
from sideman.models.music.chords import PlannedChord
from sideman.models.music.keys import Key
from sideman.models.music.scales import Scale
from sideman.models.music.timeline import Beat, Metre, Timeline
from sideman.trained.catalogue import load_style
from tests.music import play

PHRASE = "C4 E4:1/2 F4:1/2 G4 E4 A4 G4:1/2 F4:1/2 E4 D4 C4 G4 C5 B4:1/2 A4:1/2 G4:2"
shipped = cache(load_style)


def improviser(style="default", seed=0):
    return Improviser(shipped(style), seed)


def cue(text=PHRASE, key="C major", metre="4/4", upbeat=0, beat_s=0.5, **options):
    """`key` may also be a Scale, or None."""
    scale = Scale.of(Key.parse(key)) if isinstance(key, str) else key
    timeline = Timeline(upbeat * beat_s, beat_s, Metre.parse(metre))
    return CuePhrase(play(text, beat_s=beat_s, **options).notes, scale, timeline)


def changes(text, beats=4):
    """A chord for each bar."""
    return [PlannedChord(beats * bar, read_symbol(one)) for bar, one in enumerate(text.split())]


def as_tune(notes, key="C major", work="", upbeat=0):
    """In 4/4, at 120 beats a minute."""
    beats = BeatMap.of(Beat(beat / 2, (beat - upbeat) % 4 + 1, Metre()) for beat in range(2))
    return Tune(notes, beats, np.full(len(notes), Key.parse(key).index), work=work)


def wandering(seed, notes=60):
    """A random walk on the white keys, in eighths and quarters."""
    rng = np.random.default_rng(seed)
    places = np.abs(rng.choice([-2, -1, -1, 0, 1, 1, 2], notes).cumsum() % 18 - 9)
    words = (
        f"{'CDEFGAB'[place % 7]}{4 + place // 7}:{rng.choice(['1/2', '1'])}" for place in places
    )
    return play(" ".join(words), legato=1).notes
