"""What the driver, the desktop and the system take before an engine loads anything."""

from itertools import pairwise
from typing import NamedTuple

from memsim.hardware.gpus import Gpu, find_gpu
from memsim.scenario import Machine
from memsim.units import GIB, MIB

# MiB that NVIDIA's driver hides from CUDA, by compute capability: a fixed part, and a part for each GiB of the card.
# From Turing on these are fitted to the totals in start-up logs; older cards load no firmware into VRAM.
_DRIVER_MIB = (
    (12.0, 422, 2.25),  # Blackwell with GDDR.
    (9.0, 276, 2.42),  # Hopper, and Blackwell with HBM.
    (8.9, 348, 5.5),  # Ada.
    (8.0, 298, 5.5),  # Ampere.
    (7.5, 368, 5.5),  # Turing.
    (0.0, 100, 4.0),
)
# Round guesses: the share of other runtimes than CUDA, of a desktop, and of an idle system.
_VULKAN_CONTEXT_MIB, _OTHER_CONTEXT_MIB = 50, 200
_DESKTOP_MIB = {"linux": 300, "windows": 600, "macos": 300}
_SYSTEM_MIB = {"linux": 1536, "windows": 4096, "macos": 3072}
_KERNEL_SHARE = 0.02  # The kernel's record of every page.

# Metal's recommendedMaxWorkingSetSize as engines log it: GiB of RAM, MiB for the GPU.
_METAL_LIMITS = ((8, 5460), (16, 12123), (24, 18184), (48, 38338), (64, 49152), (128, 110100), (192, 147456))
_NVIDIA_VISIBLE_SHARE = 0.95  # The firmware of a DGX Spark or a Jetson keeps the rest.
_WINDOWS_GRAPHICS_SHARE = 0.75  # The most that can be set aside for an integrated GPU: 96 GiB of 128.

_BACKENDS = {"NVIDIA": "cuda", "AMD": "rocm", "Apple": "metal", "Intel": "sycl"}


class Budget(NamedTuple):
    """Bytes of one device."""

    capacity: int
    reserved: int

    @property
    def free(self) -> int:
        return self.capacity - self.reserved


def default_backend(machine: Machine) -> str:
    """The build of llama.cpp for these GPUs. Only Vulkan drives cards of several vendors."""
    vendors = {gpu.vendor for gpu in machine.gpus}
    if not vendors:
        return "cpu"
    return _BACKENDS[vendors.pop()] if len(vendors) == 1 else "vulkan"


def cuda_total(gpu: Gpu) -> int:
    """The total that CUDA or ROCm reports for a card. A unified chip's depends on the machine: see `gpu_budgets`."""
    listed = gpu.memory_mib * MIB
    if gpu.vendor != "NVIDIA" or gpu.unified:
        return listed
    fixed, per_gib = next(rule for capability, *rule in _DRIVER_MIB if gpu.capability >= capability)
    hidden = min(round(fixed + per_gib * listed / GIB) * MIB, listed // 2)
    return max(listed - hidden, (gpu.free_mib or 0) * MIB)


def gpu_budgets(machine: Machine, backend: str) -> tuple[Budget, ...]:
    """One for each GPU. `free` is what an engine finds once its own context is up."""
    return tuple(_gpu_budget(machine, gpu, backend, first=index == 0) for index, gpu in enumerate(machine.gpus))


def ram_budget(machine: Machine) -> Budget:
    """All of the RAM, of which a unified chip's budget is a part."""
    capacity = round(machine.ram_gib * GIB)
    system = _SYSTEM_MIB[machine.system] * MIB + round(capacity * _KERNEL_SHARE)
    return Budget(capacity, min(system, capacity // 4))  # A system that is short of RAM makes do with less.


def context_bytes(gpu: Gpu, backend: str) -> int:
    """The VRAM that a process takes merely by opening the GPU."""
    if gpu.vendor == "Apple":
        return 0
    if gpu.vendor == "NVIDIA" and backend != "vulkan":
        # CUDA keeps a stack for every thread that the chip can run. The listed bandwidth stands for the chip's size.
        return min(max(round(find_gpu(gpu.id).bandwidth_gb_s / 3), 100), 540) * MIB
    return (_VULKAN_CONTEXT_MIB if backend == "vulkan" else _OTHER_CONTEXT_MIB) * MIB


def _gpu_budget(machine: Machine, gpu: Gpu, backend: str, first: bool) -> Budget:
    capacity = _working_set_limit(machine) if gpu.unified else gpu.memory_mib * MIB
    if gpu.free_mib is not None:
        free = gpu.free_mib * MIB
        return Budget(max(capacity, free), max(capacity - free, 0))
    reserved = context_bytes(gpu, backend)
    if not gpu.unified:
        reserved += capacity - cuda_total(gpu)
        if first and _drives_a_screen(gpu, machine.system):
            reserved += _DESKTOP_MIB[machine.system] * MIB
    return Budget(capacity, min(reserved, capacity))


def _drives_a_screen(gpu: Gpu, system: str) -> bool:
    name = find_gpu(gpu.id).name
    if "Laptop" in name:
        return system == "windows"  # The integrated GPU draws the screen, but Windows holds its share back anyway.
    return "Server" not in name and name.startswith(("RTX", "GTX", "Radeon", "Arc"))


def _working_set_limit(machine: Machine) -> int:
    """How much of the one pool a unified chip's GPU may take."""
    ram, vendor = ram_budget(machine), machine.gpus[0].vendor
    if vendor == "Apple":
        return round(_metal_limit_mib(machine.ram_gib)) * MIB
    if machine.system == "windows":
        return round(ram.capacity * _WINDOWS_GRAPHICS_SHARE)
    if vendor == "NVIDIA":
        return round(ram.capacity * _NVIDIA_VISIBLE_SHARE) - ram.reserved
    return ram.free  # Linux lends AMD's GPU whatever is free, once ttm.pages_limit allows it.


def _metal_limit_mib(ram_gib: float) -> float:
    """On the line between the two nearest logged sizes; past the largest, the same share as there."""
    for (low_gib, low_mib), (high_gib, high_mib) in pairwise(((0, 0), *_METAL_LIMITS)):
        if ram_gib <= high_gib:
            return low_mib + (high_mib - low_mib) * (ram_gib - low_gib) / (high_gib - low_gib)
    return ram_gib * high_mib / high_gib
