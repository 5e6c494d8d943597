"""Reading and writing whole files, and the format of a model file."""
