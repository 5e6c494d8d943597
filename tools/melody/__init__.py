"""Training, scoring and showing styles, and rerunning the hypernetwork paper."""
