"""The reruns of the two papers. Only `reproduce` and the benchmarks import them."""
