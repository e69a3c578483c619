"""Each speed target beside its baseline, measured in one run: `python -m benchmarks.speed`."""
