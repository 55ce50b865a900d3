"""GPUs, RAM and SSDs."""
