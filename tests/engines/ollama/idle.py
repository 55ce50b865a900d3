from memsim.engines.platform import context_bytes
from memsim.hardware.gpus import find_gpu
from memsim.units import MIB


def idle_card(gpu, idle_mib):
    """An NVIDIA or Apple GPU with so many MiB free before a runner opens it, as Ollama logs it."""
    return {"id": gpu, "free_mib": idle_mib - context_bytes(find_gpu(gpu), "cuda") // MIB}
