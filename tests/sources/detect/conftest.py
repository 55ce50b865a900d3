from types import SimpleNamespace

import psutil
import pynvml
import pytest

from memsim.sources.detect import linux
from memsim.units import GIB, MIB


@pytest.fixture(autouse=True)
def host(monkeypatch, tmp_path):
    """No test sees the computer that it runs on."""
    host = SimpleNamespace(total=round(62.6 * GIB))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: host)
    monkeypatch.setattr(psutil, "cpu_count", lambda logical: 24 if logical else 12)
    monkeypatch.setattr(linux, "ROOT", tmp_path)
    return host


@pytest.fixture(autouse=True)
def nvidia(monkeypatch):
    """A list of cards for NVML to report: name, total and free MiB, lanes. It answers in NVML's own types."""
    cards = []

    def start():
        if not cards:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_LIBRARY_NOT_FOUND)

    def memory(card):
        if card[1] is None:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)
        return pynvml.c_nvmlMemory_t(total=card[1] * MIB, free=card[2] * MIB, used=(card[1] - card[2]) * MIB)

    calls = {
        "nvmlInit": start,
        "nvmlShutdown": lambda: None,
        "nvmlDeviceGetCount": lambda: len(cards),
        "nvmlDeviceGetHandleByIndex": lambda index: cards[index],
        "nvmlDeviceGetName": lambda card: card[0],
        "nvmlDeviceGetMemoryInfo": memory,
        "nvmlDeviceGetCudaComputeCapability": lambda card: (8, 6),
        "nvmlDeviceGetMaxPcieLinkGeneration": lambda card: 4,
        "nvmlDeviceGetCurrPcieLinkWidth": lambda card: card[3],
    }
    for name, call in calls.items():
        monkeypatch.setattr(pynvml, name, call)
    return cards
