"""Outputs from other packages."""
