"""The page, and the socket that carries its events and commands."""
