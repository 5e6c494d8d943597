"""Training the chord network, the hands network and the library of progressions."""
