"""Training a style."""
