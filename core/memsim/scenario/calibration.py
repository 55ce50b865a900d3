"""How this machine's devices differ from the typical ones of their kind, as its own benchmarks have shown."""

from pydantic import Field

from memsim.scenario.settings import Settings

CPU = "cpu"
MOST_FACTOR = 20


class Correction(Settings):
    """Factors on speed. They hold for one device under one backend, so another GPU in its place is not corrected."""

    device: str = Field(max_length=100)  # A GPU's id, or `CPU`.
    backend: str = Field(max_length=20)  # llama.cpp's "cuda", "vulkan", "cpu"...; or "vllm".
    replies: float = Field(1, ge=1 / MOST_FACTOR, le=MOST_FACTOR)  # Reading and unpacking weights and cache.
    prompts: float = Field(1, ge=1 / MOST_FACTOR, le=MOST_FACTOR)  # Multiplying large batches, and uploading for them.
    launches: float = Field(1, ge=1 / MOST_FACTOR, le=MOST_FACTOR)  # Fixed costs.
