"""The key tracker: frames, the network on twelve rotations, and which key to name."""
