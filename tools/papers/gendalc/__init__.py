"""The experiments of Dávila's GENDALC paper."""
