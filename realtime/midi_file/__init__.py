"""Reading and writing standard MIDI files."""
