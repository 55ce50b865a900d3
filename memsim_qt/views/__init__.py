"""Views that draw an estimate."""
