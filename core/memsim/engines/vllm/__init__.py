"""vLLM: weights that never spill, and one pool of KV blocks in what they leave. Source paths are under `vllm/`."""

from memsim.engines.vllm.place import place_vllm
from memsim.engines.vllm.releases import RELEASES

__all__ = ["RELEASES", "place_vllm"]
