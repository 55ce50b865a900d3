"""What the driver, the desktop and the system take before an engine loads anything."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from memsim.hardware.gpus import Gpu, find_gpu
from memsim.scenario import Machine
from memsim.units import GIB, MIB, format_bytes
from memsim.working import Term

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
_SYSTEM_NAMES = {"linux": "Linux", "windows": "Windows", "macos": "macOS"}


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


def gpu_budgets(machine: Machine, backend: str, screen: bool = True) -> tuple[Budget, ...]:
    """One for each GPU. `free` is what an engine finds once its own context is up. Any `screen` is on the first."""
    budgets = [_gpu_budget(machine, gpu, backend, screen) for gpu in machine.gpus[:1]]
    for gpu, alike in groupby(machine.gpus[1:]):
        budgets += [_gpu_budget(machine, gpu, backend, screen=False)] * len(list(alike))
    return tuple(budgets)


def ram_budget(machine: Machine) -> Budget:
    """All of the RAM, of which a unified chip's budget is a part."""
    capacity = round(machine.ram_gib * GIB)
    return Budget(capacity, min(_idle_system_bytes(machine), capacity // 4))  # Short of RAM, it makes do with less.


def gpu_reserved_terms(machine: Machine, backend: str, index: int, screen: bool = True) -> Iterator[Term]:
    """They add up to `reserved` of that GPU's budget."""
    gpu, budget = machine.gpus[index], gpu_budgets(machine, backend, screen)[index]
    if gpu.free_mib is not None:
        arithmetic = f"{budget.capacity // MIB:,} MiB - {gpu.free_mib:,} MiB free"
        yield Term("Already in use", arithmetic, budget.reserved, "What the driver and other programs hold, as given.")
        return
    driver, context, desktop = _gpu_shares(machine, gpu, backend, budget.capacity, screen and index == 0)
    hidden = f"{budget.capacity // MIB:,} MiB listed - {(budget.capacity - driver) // MIB:,} MiB that CUDA reports"
    yield Term("Driver", hidden, driver, "The driver's firmware and page tables, which no program can use.")
    opening = "What a process takes merely by opening the GPU."
    yield Term("GPU context", f"about {format_bytes(context)} for this chip", context, opening)
    guess = "A guess at what the screen takes. Give the GPU's free memory to replace it."
    yield Term("Desktop", f"about {format_bytes(desktop)} on {_SYSTEM_NAMES[machine.system]}", desktop, guess)


def ram_reserved_terms(machine: Machine) -> Iterator[Term]:
    """They add up to `reserved` of the RAM's budget."""
    budget = ram_budget(machine)
    ram = format_bytes(budget.capacity)
    idle = f"{format_bytes(_SYSTEM_MIB[machine.system] * MIB)} + {_KERNEL_SHARE:.0%} of {ram}"
    arithmetic = idle if budget.reserved == _idle_system_bytes(machine) else f"a quarter of {ram}"
    meaning = f"A guess at what {_SYSTEM_NAMES[machine.system]} takes with no other program open."
    yield Term("System", arithmetic, budget.reserved, meaning)


def context_bytes(gpu: Gpu, backend: str) -> int:
    """The VRAM that a process takes merely by opening the GPU."""
    if gpu.vendor == "Apple":
        return 0
    if gpu.vendor == "NVIDIA" and backend != "vulkan":
        # CUDA keeps a stack for every thread that the chip can run. The listed bandwidth stands for the chip's size.
        return min(max(round(find_gpu(gpu.id).bandwidth_gb_s / 3), 100), 540) * MIB
    return (_VULKAN_CONTEXT_MIB if backend == "vulkan" else _OTHER_CONTEXT_MIB) * MIB


def _gpu_budget(machine: Machine, gpu: Gpu, backend: str, screen: bool) -> Budget:
    capacity = _working_set_limit(machine) if gpu.unified else gpu.memory_mib * MIB
    if gpu.free_mib is not None:
        free = gpu.free_mib * MIB
        return Budget(max(capacity, free), max(capacity - free, 0))
    return Budget(capacity, sum(_gpu_shares(machine, gpu, backend, capacity, screen)))


def _gpu_shares(machine: Machine, gpu: Gpu, backend: str, capacity: int, screen: bool) -> tuple[int, int, int]:
    """The driver's, the process's own and the desktop's, each as far as there is room."""
    driver = 0 if gpu.unified else capacity - cuda_total(gpu)
    context = min(context_bytes(gpu, backend), capacity - driver)
    has_screen = screen and not gpu.unified and _drives_a_screen(gpu, machine.system)
    return driver, context, min(_DESKTOP_MIB[machine.system] * MIB * has_screen, capacity - driver - context)


def _idle_system_bytes(machine: Machine) -> int:
    return _SYSTEM_MIB[machine.system] * MIB + round(machine.ram_gib * GIB * _KERNEL_SHARE)


def _drives_a_screen(gpu: Gpu, system: str) -> bool:
    listed = find_gpu(gpu.id)
    if listed.in_a_laptop:
        return system == "windows"  # The integrated GPU draws the screen, but Windows holds its share back anyway.
    return "Server" not in listed.name and listed.name.startswith(("RTX", "GTX", "Radeon", "Arc"))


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
