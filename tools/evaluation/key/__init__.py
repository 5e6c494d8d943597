"""Scoring the key tracker."""
