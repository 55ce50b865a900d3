"""Searches over `estimate`."""
