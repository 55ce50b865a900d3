"""GPUs and unified chips, and their catalogue."""

from dataclasses import dataclass
from functools import cache

from memsim.errors import unknown
from memsim_data import read_json

PCIE_LANE_GB_S = {1: 0.25, 2: 0.5, 3: 0.985, 4: 1.969, 5: 3.938, 6: 7.563}


@dataclass(frozen=True)
class Gpu:
    id: str
    name: str
    vendor: str  # "NVIDIA", "AMD", "Intel" or "Apple".
    architecture: str
    capability: float  # CUDA's compute capability; 0 for other vendors.
    memory_mib: int  # The total that the vendor's tool prints. A unified chip takes its size from the machine's RAM.
    bandwidth_gb_s: float
    fp16_tflops: float
    fp16_fp32acc_tflops: float  # GeForce cards halve their rate when they accumulate in 32 bits.
    fp8_tflops: float  # 0 without FP8 units.
    tensor_cores: bool
    pcie_gen: int
    pcie_lanes: int
    link_gb_s: float  # NVLink or its like, both directions together; 0 without.
    unified_sizes_gib: tuple[int, ...]  # The sizes in which a unified chip is sold; empty for a card.
    free_mib: int | None = None  # What an engine finds free once the driver has its share, if known.

    @property
    def unified(self) -> bool:
        return bool(self.unified_sizes_gib)

    @property
    def in_a_laptop(self) -> bool:
        return "Laptop" in self.name

    @property
    def pcie_gb_s(self) -> float:
        return PCIE_LANE_GB_S[self.pcie_gen] * self.pcie_lanes


def list_gpus() -> tuple[Gpu, ...]:
    return tuple(dict.fromkeys(_by_name().values()))


def find_gpu(name: str) -> Gpu:
    """The device with this id, alias or full name, in any letter case."""
    if gpu := _by_name().get(name.strip().lower()):
        return gpu
    raise unknown("GPU", name, (gpu.id for gpu in list_gpus()))


@cache
def _by_name() -> dict[str, Gpu]:
    gpus: dict[str, Gpu] = {}
    for entry in read_json("gpus.json"):
        gpu = Gpu(**entry["gpu"] | {"unified_sizes_gib": tuple(entry["gpu"]["unified_sizes_gib"])})
        gpus |= dict.fromkeys((gpu.id, gpu.name.lower(), *entry["aliases"]), gpu)
    return gpus
