"""Making the models: searches, checkpoints and workers, and a folder for each model."""
