"""From what the inputs send to one clean stream of music, and commands."""
