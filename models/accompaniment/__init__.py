"""Bass and chords: context in, notes in beats out."""
