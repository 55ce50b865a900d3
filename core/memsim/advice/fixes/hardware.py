"""What money would change."""

from functools import partial

from memsim.advice.fixes.levers import Ladder
from memsim.advice.tune.vllm import with_widest_split
from memsim.engines.placement import Verdict
from memsim.estimate import Estimate
from memsim.hardware.gpus import Gpu, find_gpu
from memsim.scenario import LlamaServer, Scenario

# A common card for each size of memory, smallest first.
_DESKTOP_CARDS = ("rtx-5060-ti-16gb", "rtx-5070-ti", "rtx-3090", "rtx-5090", "rtx-pro-5000", "rtx-pro-6000")
_SERVER_CARDS = ("l40s", "h100-sxm-80", "h200", "b200", "b300")
_RAM_GIB = (16, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 8192)
_GPU_COUNTS = (1, 2, 3, 4, 6, 8)
_SERVER_GPU_COUNTS = (1, 2, 4, 8, 16, 32, 64, 128)
_AS_FAST = 0.9  # Of the present card's bandwidth.


def more_ram(now: Estimate, any_machine: bool = False) -> Ladder:
    """On a unified chip, the sizes in which it is sold."""
    machine, ram = now.scenario.machine, now.placement.layout.ram
    short = (
        now.placement.verdict is Verdict.SSD_SPILL
        or (now.speed is None and now.scenario.gguf)
        or ram.used > ram.capacity
    )
    if machine.unified and not any_machine:
        sizes = machine.gpus[0].unified_sizes_gib
    else:
        sizes = _RAM_GIB if short or any_machine else ()
    return [partial(Scenario.with_machine, ram_gib=size) for size in sizes if size > machine.ram_gib]


def bigger_gpu(scenario: Scenario) -> Ladder:
    """Every card is replaced; a machine without one gets one."""
    machine = scenario.machine
    if machine.unified or machine.system == "macos":
        return []
    present = max(machine.gpus, key=lambda gpu: gpu.memory_mib, default=None)
    in_a_server = present is not None and not present.name.startswith(("RTX", "GTX", "Radeon", "RX", "Arc"))
    cards = [find_gpu(name) for name in (_SERVER_CARDS if in_a_server else _DESKTOP_CARDS)]
    better = [card for card in cards if present is None or _is_better(card, present)]
    return [partial(_with_gpus, gpus=(card,) * max(1, len(machine.gpus))) for card in better]


def more_gpus(scenario: Scenario) -> Ladder:
    """More of the first card."""
    gpus = scenario.machine.gpus
    if not gpus or scenario.machine.unified or "Laptop" in gpus[0].name:
        return []
    counts = [count for count in (_GPU_COUNTS if scenario.gguf else _SERVER_GPU_COUNTS) if count > len(gpus)]
    if scenario.gguf:  # Past a few more cards, a bigger one is the better buy.
        counts = [count for count in counts if count <= max(4, 2 * len(gpus))]
    return [partial(_with_gpus, gpus=gpus + gpus[:1] * (count - len(gpus))) for count in counts]


def _is_better(card: Gpu, present: Gpu) -> bool:
    return card.memory_mib > 1.1 * present.memory_mib and card.bandwidth_gb_s >= _AS_FAST * present.bandwidth_gb_s


def _with_gpus(scenario: Scenario, gpus: tuple[Gpu, ...]) -> Scenario:
    """Settings that describe the old cards go with them."""
    changed = scenario.with_machine(gpus=gpus)
    if isinstance(scenario.engine, LlamaServer):
        same_vendor = {gpu.vendor for gpu in gpus} == {gpu.vendor for gpu in scenario.machine.gpus}
        return changed.with_engine(tensor_split=None, backend=scenario.engine.backend if same_vendor else None)
    return changed if scenario.gguf or len(gpus) == len(scenario.machine.gpus) else with_widest_split(changed)
