"""Training and scoring the live key tracker."""
