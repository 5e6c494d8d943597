"""Offline work: the command line, corpora, training, evaluation and benchmarks."""
