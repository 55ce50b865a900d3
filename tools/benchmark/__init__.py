"""Times MemSim against its targets: `python -m tools.benchmark`. docs/performance.md has the method."""
