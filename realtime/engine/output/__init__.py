"""From beats to timed messages, and where the engine's results go."""
