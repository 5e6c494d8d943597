"""Messages, performances, keys, scales, chords and timelines, as plain values."""
