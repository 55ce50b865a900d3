"""GPUs as the controls list and group them."""

from itertools import groupby

from memsim.hardware.gpus import Gpu, find_gpu, list_gpus
from memsim.scenario import Machine
from memsim.units import GIB, KIB, format_bytes
from memsim_qt.controls.choice import Option

FIGURES = {
    "name": "Name",
    "memory_mib": "Memory",
    "free_mib": "Free memory",
    "bandwidth_gb_s": "Bandwidth",
    "fp16_tflops": "FP16 compute",
    "pcie_gen": "PCIe generation",
    "pcie_lanes": "PCIe lanes",
}


def gpu_groups(machine: Machine) -> list[tuple[Gpu, int]]:
    return [(gpu, len(list(alike))) for gpu, alike in groupby(machine.gpus)]


def overrides(gpu: Gpu) -> dict[str, object]:
    """The figures in which it departs from the catalogue."""
    listed = vars(find_gpu(gpu.id))
    return {name: value for name, value in vars(gpu).items() if value != listed[name]}


def gpu_option(gpu: Gpu) -> Option:
    memory = f"up to {max(gpu.unified_sizes_gib)}" if gpu.unified else f"{gpu.memory_mib / KIB:.0f}"
    detail = f"{memory} GiB · {gpu.bandwidth_gb_s:,.0f} GB/s"
    return Option(gpu.name, gpu.id, detail, (gpu.id, f"{gpu.vendor} {gpu.name}"))


def gpu_options(unified: bool) -> list[Option]:
    return [gpu_option(gpu) for gpu in list_gpus() if unified or not gpu.unified]


def describe_gpus(machine: Machine) -> str:
    return " + ".join(f"{count} × " * (count > 1) + gpu.name for gpu, count in gpu_groups(machine)) or "No GPU"


def describe_machine(machine: Machine) -> str:
    return f"{describe_gpus(machine)}, {format_bytes(machine.ram_gib * GIB)} RAM"
