"""Libraries of weighted hyperedges, and their evolution. Nothing here knows of music."""
