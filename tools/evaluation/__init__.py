"""Scoring each model beside its peers."""
