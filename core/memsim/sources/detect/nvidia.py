"""NVIDIA's cards on any system, through NVML, the library behind nvidia-smi."""

from collections.abc import Callable
from typing import Any

import pynvml

from memsim.sources.detect.findings import Card, Findings
from memsim.units import MIB


def probe() -> Findings:
    try:
        pynvml.nvmlInit()
    except (pynvml.NVMLError_LibraryNotFound, pynvml.NVMLError_DriverNotLoaded):
        return Findings()
    try:
        handles = (_ask(pynvml.nvmlDeviceGetHandleByIndex, index) for index in range(pynvml.nvmlDeviceGetCount()))
        return Findings(cards=tuple(_card(handle) for handle in handles if handle is not None))
    finally:
        pynvml.nvmlShutdown()


def _card(handle: object) -> Card:
    memory = _ask(pynvml.nvmlDeviceGetMemoryInfo, handle)  # A GB10 has none of its own.
    capability = _ask(pynvml.nvmlDeviceGetCudaComputeCapability, handle)
    return Card(
        name=pynvml.nvmlDeviceGetName(handle),
        total_mib=memory and memory.total // MIB,
        free_mib=memory and memory.free // MIB,
        # An idle link drops to its slowest generation, but keeps the width that the slot gives it.
        pcie_gen=_ask(pynvml.nvmlDeviceGetMaxPcieLinkGeneration, handle),
        pcie_lanes=_ask(pynvml.nvmlDeviceGetCurrPcieLinkWidth, handle),
        capability=capability and float("{}.{}".format(*capability)),
    )


def _ask(question: Callable[[Any], Any], subject: object) -> Any:
    try:
        return question(subject)
    except pynvml.NVMLError:
        return None
