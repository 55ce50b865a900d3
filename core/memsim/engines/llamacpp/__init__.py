"""llama.cpp: where its weights, caches and compute buffers go, and llama-server on top.

    options ─▶ Context ─▶ Load ─┬─▶ allocate ─▶ Layout ─▶ judge ─▶ verdict
    -ngl, -ts, --fit ──▶ Plan ──┘

An engine that chooses its own layers makes a `Load` with `load_of` and a `Plan` with `plan_of`, and goes on from there.
`allocate` returns the layout and its `terms`, which `working` writes out.
"""

from memsim.engines.llamacpp.releases import RELEASES
from memsim.engines.llamacpp.server import place_llama_server

__all__ = ["RELEASES", "place_llama_server"]
