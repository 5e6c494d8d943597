"""The process that holds the ports."""
