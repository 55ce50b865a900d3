"""What a GPU or the CPU can do at its peak, and which fitted constants apply to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memsim.engines.placement import Kernels
from memsim.hardware.gpus import Gpu
from memsim.scenario import Machine
from memsim.speed.constants import Calibration, Constants
from memsim.units import GB

TERA = 1e12
CORE_FLOPS = 100e9  # Two 256-bit multiply-adds a cycle at about 3 GHz.


class Generation(NamedTuple):
    """A design of GPU, with its peaks as multiples of the listed FP16 rate."""

    name: str
    vector: float
    matrix: float = 1.0  # Above 1 where 8-bit dot products or matrix units outrun the listed rate.


NVIDIA_GENERATIONS = {  # By compute capability.
    6.0: Generation("Pascal", 1 / 2),
    6.1: Generation("Pascal", 1, 4),
    7.0: Generation("Turing", 1 / 6),
    7.5: Generation("Turing", 1 / 5),
    8.0: Generation("Ampere", 1 / 10),
    8.6: Generation("Ampere", 1 / 4),
    8.9: Generation("Ada", 1 / 4),
    9.0: Generation("Hopper", 1 / 15),
    10.0: Generation("Blackwell HBM", 1 / 28),
    11.0: Generation("Blackwell", 1 / 32),
    12.0: Generation("Blackwell", 1 / 4),
}
OTHER_GENERATIONS = {  # By the start of the architecture's name.
    "GCN": Generation("GCN", 1 / 2, 2),
    "RDNA 2": Generation("RDNA 2", 1 / 2, 2),
    "RDNA 3": Generation("RDNA 3", 1 / 2),
    "RDNA 4": Generation("RDNA 4", 1 / 4),
    "CDNA 1": Generation("CDNA 1-2", 1 / 8),
    "CDNA 2": Generation("CDNA 1-2", 1 / 8),
    "CDNA": Generation("CDNA 3-4", 1 / 10),
    "Xe": Generation("Xe", 1 / 8),
    "Apple M1": Generation("Apple M1", 1),
    "Apple M2": Generation("Apple M2", 1),
    "Apple M3": Generation("Apple M3-M4", 1),
    "Apple M4": Generation("Apple M3-M4", 1),
    "Apple": Generation("Apple M5", 1, 4),
}
# Export models keep all their vector units and lose most of their matrix rate.
LEAST_HOPPER_VECTOR_FLOPS = 44 * TERA


@dataclass(frozen=True, slots=True)
class Processor:
    """One device; or the slowest of the `ranks` that work on each layer together."""

    memory_name: str  # What the time spent is called.
    compute_name: str
    bytes_s: float
    vector_flops: float
    matrix_flops: float
    fp8_flops: float  # With 8-bit activations; the same as `matrix_flops` without such units.
    ranks: int
    scopes: tuple[str, ...]
    constants: Constants


def generation(gpu: Gpu) -> Generation:
    if gpu.vendor != "NVIDIA":
        return next(design for start, design in OTHER_GENERATIONS.items() if gpu.architecture.startswith(start))
    design = NVIDIA_GENERATIONS[max(known for known in NVIDIA_GENERATIONS if known <= gpu.capability)]
    lacks_its_tensor_cores = design.name == "Turing" and not gpu.tensor_cores
    return Generation("Pascal", 1 / 2, 2) if lacks_its_tensor_cores else design


def gpu_scopes(gpu: Gpu, kernels: Kernels, system: str) -> tuple[str, ...]:
    design = generation(gpu).name
    if kernels.backend == "vllm":
        # Scheduling has overlapped with the GPU's work by default since 0.14 (config/vllm.py).
        scheduling = ("vllm in series",) if kernels.release < (0, 14) else ()
        return ("vllm", f"vllm {gpu.vendor}", f"vllm {design}", *scheduling)
    shared_memory = ("shared memory",) if gpu.unified and gpu.vendor != "Apple" else ()
    return ("llama.cpp", kernels.backend, design, system, *shared_memory)


def gpu_processor(gpus: Sequence[Gpu], kernels: Kernels, system: str, calibration: Calibration) -> Processor:
    weakest = min(gpus, key=lambda gpu: gpu.fp16_tflops)
    design = generation(weakest)
    listed = weakest.fp16_tflops * TERA
    # vLLM accumulates in 32 bits; llama.cpp multiplies 8-bit integers.
    matrix = min(listed, weakest.fp16_fp32acc_tflops * TERA) if kernels.backend == "vllm" else listed * design.matrix
    scopes = gpu_scopes(weakest, kernels, system)
    return Processor(
        memory_name="GPU memory",
        compute_name="GPU compute",
        bytes_s=min(gpu.bandwidth_gb_s for gpu in gpus) * GB,
        vector_flops=max(listed * design.vector, LEAST_HOPPER_VECTOR_FLOPS if design.name == "Hopper" else 0),
        matrix_flops=matrix,
        fp8_flops=matrix * max(1, weakest.fp8_tflops / weakest.fp16_tflops),
        ranks=len(gpus),
        scopes=scopes,
        constants=calibration.constants(*scopes),
    )


def cpu_processor(machine: Machine, calibration: Calibration) -> Processor:
    # The kind of RAM is all that we know of the CPU's age.
    recent = machine.unified or not machine.ram_type.removeprefix("LP").startswith(("DDR2", "DDR3", "DDR4"))
    scopes = ("llama.cpp", "cpu", "DDR5 CPU" if recent else "DDR4 CPU")
    constants = calibration.constants(*scopes)
    flops = machine.cpu_cores * CORE_FLOPS
    gb_s = 1 / norm(1 / machine.ram_gb_s, 1 / (machine.cpu_cores * constants.core_gb_s), 3)
    return Processor("RAM", "CPU", gb_s * GB, flops, flops, flops, 1, scopes, constants)


def norm(first: float, second: float, power: float) -> float:
    """A smooth maximum."""
    return float((first**power + second**power) ** (1 / power))
