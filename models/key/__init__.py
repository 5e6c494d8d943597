"""The key network: its genome, topology, kernels and tracker."""
