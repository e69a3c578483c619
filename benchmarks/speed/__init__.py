"""Each speed beside its baseline, measured in one run: `python -m benchmarks.speed`."""
