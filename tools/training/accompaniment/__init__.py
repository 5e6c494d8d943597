"""Training the left hands and the harmoniser."""
