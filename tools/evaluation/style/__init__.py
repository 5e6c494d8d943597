"""Scoring a style and its answers."""
