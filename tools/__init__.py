"""Builders of the data in `memsim_data`, and checks that need more than the tests have."""
