"""Naming the chord as it is played, and foretelling the next."""
