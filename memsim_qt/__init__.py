"""The MemSim window."""
