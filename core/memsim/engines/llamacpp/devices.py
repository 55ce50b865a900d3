"""Which of a machine's GPUs a build of llama.cpp sees."""

from memsim.scenario import Machine

MOST_GPUS = 15  # The scheduler has 16 places, and the CPU takes one (ggml/src/ggml-backend.cpp).
_VENDORS = {
    "cuda": ("NVIDIA",),
    "rocm": ("AMD",),
    "sycl": ("Intel",),
    "metal": ("Apple",),
    "vulkan": ("NVIDIA", "AMD", "Intel", "Apple"),
    "cpu": (),
}
BACKEND_NAMES = {"cuda": "CUDA", "rocm": "ROCm", "sycl": "SYCL", "metal": "Metal", "vulkan": "Vulkan", "cpu": "CPU"}


def driven_gpus(machine: Machine, backend: str) -> tuple[int, ...]:
    return tuple(index for index, gpu in enumerate(machine.gpus) if gpu.vendor in _VENDORS[backend])


def usable_gpus(machine: Machine, backend: str) -> tuple[int, ...]:
    return driven_gpus(machine, backend)[:MOST_GPUS]
