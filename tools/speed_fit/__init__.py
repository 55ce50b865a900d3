"""Fits the speed model to published measurements: `python -m tools.speed_fit`."""
