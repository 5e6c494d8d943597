"""`sideman evaluate`."""
