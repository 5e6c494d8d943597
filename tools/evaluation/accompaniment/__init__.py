"""Scoring the accompaniment."""
