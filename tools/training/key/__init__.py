"""Training the key network."""
