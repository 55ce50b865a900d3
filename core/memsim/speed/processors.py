"""What a GPU or the CPU can do at its peak, and which fitted constants apply to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from memsim.engines.placement import Kernels
from memsim.hardware.gpus import Gpu
from memsim.scenario import Machine, Scenario
from memsim.scenario.calibration import CPU, Correction
from memsim.speed.constants import Constants, ConstantTable, norm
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

    memory: str  # "GPU memory" or "RAM".
    bytes_s: float
    vector_flops: float
    matrix_flops: float
    fp8_flops: float  # With 8-bit activations; the same as `matrix_flops` without such units.
    int8_flops: float
    fp4_flops: float
    ranks: int
    scopes: tuple[str, ...]
    constants: Constants
    correction: Correction  # Already in the rates above.


def generation(gpu: Gpu) -> Generation:
    if gpu.vendor != "NVIDIA":
        return next(design for start, design in OTHER_GENERATIONS.items() if gpu.architecture.startswith(start))
    design = NVIDIA_GENERATIONS[max(known for known in NVIDIA_GENERATIONS if known <= gpu.capability)]
    lacks_its_tensor_cores = design.name == "Turing" and not gpu.tensor_cores
    return Generation("Pascal", 1 / 2, 2) if lacks_its_tensor_cores else design


def boost(gpu: Gpu) -> float:
    """Running clocks over listed ones. Laptops are listed at their lowest power limit, and GeForce cards boost."""
    return 1.4 if gpu.in_a_laptop else 1.1 if gpu.fp16_fp32acc_tflops < gpu.fp16_tflops else 1.0


def gpu_scopes(gpu: Gpu, kernels: Kernels, scenario: Scenario) -> tuple[str, ...]:
    """The engine, the backend and the generation, then whatever else sets this case apart."""
    design = generation(gpu).name
    if kernels.backend == "vllm":
        main = ("vllm", f"vllm {gpu.vendor}", f"vllm {design}")
        traits = {
            "vllm in series": kernels.release < (0, 14),  # Since then it schedules while the GPU works.
            "vllm eager": not kernels.graph_tokens,
            "Triton attention": gpu.vendor == "NVIDIA" and gpu.capability < 8,  # Too old for FlashAttention.
        }
    else:
        main = ("llama.cpp", kernels.backend, design)
        traits = {
            "ollama": scenario.engine.name == "ollama",
            "windows": scenario.machine.system == "windows",
            "shared memory": gpu.unified and gpu.vendor != "Apple",
            "4-bit cache": kernels.key_bytes < 1,
        }
    return (*main, *(trait for trait, applies in traits.items() if applies))


def gpu_processor(gpus: Sequence[Gpu], kernels: Kernels, scenario: Scenario, table: ConstantTable) -> Processor:
    weakest = min(gpus, key=lambda gpu: gpu.fp16_tflops)
    design = generation(weakest)
    listed = weakest.fp16_tflops * boost(weakest) * TERA
    # vLLM accumulates in 32 bits; llama.cpp multiplies 8-bit integers.
    wide_sums = min(1, weakest.fp16_fp32acc_tflops / weakest.fp16_tflops)
    correction = _correction(scenario.machine, weakest.id, kernels.backend)
    matrix = listed * (wide_sums if kernels.backend == "vllm" else design.matrix) * correction.prompts
    vector = max(listed * design.vector, LEAST_HOPPER_VECTOR_FLOPS if design.name == "Hopper" else 0)
    fp8 = matrix * max(1, weakest.fp8_tflops / weakest.fp16_tflops)
    scopes = gpu_scopes(weakest, kernels, scenario)
    return Processor(
        memory="GPU memory",
        bytes_s=min(gpu.bandwidth_gb_s for gpu in gpus) * GB * correction.replies,
        vector_flops=vector * correction.replies,
        matrix_flops=matrix,
        fp8_flops=fp8,
        int8_flops=2 * matrix if weakest.vendor == "NVIDIA" and weakest.capability >= 7.5 else fp8,
        fp4_flops=fp8 if weakest.capability >= 10 else matrix,
        ranks=len(gpus),
        scopes=scopes,
        constants=table.constants(*scopes),
        correction=correction,
    )


def cpu_processor(machine: Machine, kernels: Kernels, table: ConstantTable) -> Processor:
    # The kind of RAM is all that we know of the CPU's age.
    recent = machine.unified or not machine.ram_type.removeprefix("LP").startswith(("DDR2", "DDR3", "DDR4"))
    scopes = (
        "llama.cpp",
        CPU,
        "DDR5 CPU" if recent else "DDR4 CPU",
        *["cpu flash attention"] * kernels.flash_attention,
    )
    constants = table.constants(*scopes)
    flops = machine.cpu_cores * CORE_FLOPS
    gb_s = 1 / norm(1 / machine.ram_gb_s, 1 / (machine.cpu_cores * constants.core_gb_s), 3)
    correction = _correction(machine, CPU, CPU)
    bytes_s, vector, matrix = gb_s * GB * correction.replies, flops * correction.replies, flops * correction.prompts
    return Processor("RAM", bytes_s, vector, matrix, matrix, matrix, matrix, 1, scopes, constants, correction)


def _correction(machine: Machine, device: str, backend: str) -> Correction:
    own = (each for each in machine.calibration or () if (each.device, each.backend) == (device, backend))
    return next(own, None) or _no_correction(device, backend)


@cache
def _no_correction(device: str, backend: str) -> Correction:
    return Correction(device=device, backend=backend)
