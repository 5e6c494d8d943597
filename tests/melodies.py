"""Cues, tunes and improvisers for tests."""

from functools import cache

import numpy as np

from sideman.models.melody.improviser import CuePhrase, Improviser
from sideman.models.melody.notation.melodies import Tune
from sideman.models.music.keys import Key
from sideman.trained.catalogue import load_style
from tests.music import play

PHRASE = "C4 E4:1/2 F4:1/2 G4 E4 A4 G4:1/2 F4:1/2 E4 D4 C4 G4 C5 B4:1/2 A4:1/2 G4:2"
shipped = cache(load_style)


def improviser(style="default", seed=0):
    return Improviser(shipped(style), seed)


def cue(text=PHRASE, key="C major", chord=(), beat_s=0.5, **options):
    notes = play(text, beat_s=beat_s, **options).notes
    return CuePhrase(notes, key and Key.parse(key), 0.0, beat_s, chord)


def as_tune(notes, key="C major", work=""):
    """At 120 beats a minute."""
    keys = np.full(len(notes), Key.parse(key).index)
    return Tune(notes, notes["onset_s"] * 2, keys, np.zeros_like(keys), work)


def wandering(seed, notes=60):
    """A random walk on the white keys, in eighths and quarters."""
    rng = np.random.default_rng(seed)
    places = np.abs(rng.choice([-2, -1, -1, 0, 1, 1, 2], notes).cumsum() % 18 - 9)
    words = (
        f"{'CDEFGAB'[place % 7]}{4 + place // 7}:{rng.choice(['1/2', '1'])}" for place in places
    )
    return play(" ".join(words), legato=1).notes
