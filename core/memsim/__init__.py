"""How an LLM sits across VRAM, RAM and SSD, and how fast it serves."""

__version__ = "0.1.0"
