"""The views by which the next pitch and note value are chosen."""
