"""Folders of MIDI files, and their labels."""
