"""`sideman train`."""
