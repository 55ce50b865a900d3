"""Ollama: its defaults, reserves and choice of GPUs, as a policy on top of llama.cpp.

    options ─▶ Request ─┬─▶ llama_server (0.30) ─┬─▶ Launch ─▶ Placement
                        └─▶ runners (0.24) ──────┘

Comments name files of Ollama's source: v0.24.0 and v0.33.0-rc2.
"""

from memsim.engines.ollama.releases import RELEASES
from memsim.engines.ollama.server import launch_ollama, place_ollama

__all__ = ["RELEASES", "launch_ollama", "place_ollama"]
