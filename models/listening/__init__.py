"""Hearing what is played: held notes, hands, time, chords and key."""
