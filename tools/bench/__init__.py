"""The speed tables."""
