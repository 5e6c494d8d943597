"""The pure engine: timestamped events in, timestamped events out."""
