"""Scoring the time tracker."""
