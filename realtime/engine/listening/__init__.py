"""Runs the listening models on the live stream, writes the context and tells what is heard."""
