"""The evolutionary hypernetwork: hyperedges, their evolution, and improvising."""
