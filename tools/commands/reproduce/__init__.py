"""`sideman reproduce`."""
