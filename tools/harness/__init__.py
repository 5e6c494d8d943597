"""Real JACK, brokers and instruments, which the tests and the benchmarks both start."""
