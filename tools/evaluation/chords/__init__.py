"""Scoring live chords, the next chord and melody finding."""
