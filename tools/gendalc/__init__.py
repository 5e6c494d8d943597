"""Running searches for topologies, and the experiments of the GENDALC paper."""
