"""The compiled loops that run and differentiate a network."""
