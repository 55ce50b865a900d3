"""The outside world, read into scenarios and models."""
