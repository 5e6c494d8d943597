"""Training the time network."""
