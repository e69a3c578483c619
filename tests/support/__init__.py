"""What the tests and benchmarks share: real servers, processes and fixtures."""
