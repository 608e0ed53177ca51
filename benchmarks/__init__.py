"""Accuracy and speed, one command each: `python -m benchmarks.NAME --help`."""
