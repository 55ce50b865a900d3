"""What money would change."""

from functools import partial

from memsim.advice.fixes.levers import Ladder
from memsim.advice.tune.vllm import with_widest_split
from memsim.engines.placement import Verdict
from memsim.estimate import Estimate
from memsim.hardware.gpus import Gpu, find_gpu
from memsim.scenario import LlamaServer, Machine, Scenario

# A common card for each size of memory, smallest first.
_DESKTOP_CARDS = ("rtx-5060-ti-16gb", "rtx-5070-ti", "rtx-3090", "rtx-5090", "rtx-pro-5000", "rtx-pro-6000")
_SERVER_CARDS = ("l40s", "h100-sxm-80", "h200", "b200", "b300")
_RAM_GIB = (16, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 8192)
_GPU_COUNTS = (1, 2, 3, 4, 6, 8)
_SERVER_GPU_COUNTS = (1, 2, 4, 8, 16, 32, 64, 128)
_AS_FAST = 0.9  # Of the present card's bandwidth.


def more_ram(now: Estimate) -> Ladder:
    """On a unified chip, the sizes in which it is sold."""
    scenario, machine = now.scenario, now.scenario.machine
    if machine.unified:
        return _with_ram(scenario, machine.gpus[0].unified_sizes_gib)
    may_be_short = now.placement.verdict in (Verdict.SSD_SPILL, Verdict.WONT_LOAD)
    return any_more_ram(scenario) if may_be_short else []


def any_more_ram(scenario: Scenario) -> Ladder:
    return _with_ram(scenario, _RAM_GIB)


def bigger_gpu(scenario: Scenario) -> Ladder:
    """Every card is replaced; a machine without one gets one."""
    machine = scenario.machine
    if machine.unified or machine.system == "macos":
        return []
    present = max(machine.gpus, key=lambda gpu: gpu.memory_mib, default=None)
    in_a_server = present is not None and _is_for_servers(present)
    cards = [find_gpu(name) for name in (_SERVER_CARDS if in_a_server else _DESKTOP_CARDS)]
    better = [card for card in cards if present is None or _is_better(card, present)]
    return [partial(_with_gpus, gpus=(card,) * max(1, len(machine.gpus))) for card in better]


def more_gpus(scenario: Scenario) -> Ladder:
    """More of the first card."""
    gpus = scenario.machine.gpus
    if not gpus or scenario.machine.unified or in_a_laptop(scenario.machine):
        return []
    # Past a few more cards, a bigger one is the better buy.
    most = max(4, 2 * len(gpus)) if scenario.gguf or not _is_for_servers(gpus[0]) else max(16, 4 * len(gpus))
    counts = [count for count in (_GPU_COUNTS if scenario.gguf else _SERVER_GPU_COUNTS) if len(gpus) < count <= most]
    return [partial(_with_gpus, gpus=gpus + gpus[:1] * (count - len(gpus))) for count in counts]


def in_a_laptop(machine: Machine) -> bool:
    return any(gpu.in_a_laptop for gpu in machine.gpus)


def vram_bought(before: Machine, after: Machine) -> int:
    """In MiB. It stands in for the price, which no catalogue could keep up with."""
    kept = len(before.gpus) * (after.gpus[: len(before.gpus)] == before.gpus)
    return sum(gpu.memory_mib for gpu in after.gpus[kept:])


def _with_ram(scenario: Scenario, sizes: tuple[int, ...]) -> Ladder:
    return [partial(Scenario.with_machine, ram_gib=size) for size in sizes if size > scenario.machine.ram_gib]


def _is_for_servers(gpu: Gpu) -> bool:
    return not gpu.name.startswith(("RTX", "GTX", "Radeon", "Arc"))


def _is_better(card: Gpu, present: Gpu) -> bool:
    return card.memory_mib > 1.1 * present.memory_mib and card.bandwidth_gb_s >= _AS_FAST * present.bandwidth_gb_s


def _with_gpus(scenario: Scenario, gpus: tuple[Gpu, ...]) -> Scenario:
    """Settings that describe the old cards go with them."""
    changed = scenario.with_machine(gpus=gpus)
    if isinstance(scenario.engine, LlamaServer):
        same_vendor = {gpu.vendor for gpu in gpus} == {gpu.vendor for gpu in scenario.machine.gpus}
        return changed.with_engine(tensor_split=None, backend=scenario.engine.backend if same_vendor else None)
    return changed if scenario.gguf or len(gpus) == len(scenario.machine.gpus) else with_widest_split(changed)
