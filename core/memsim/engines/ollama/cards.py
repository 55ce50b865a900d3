"""The machine's GPUs as Ollama finds them (discover/runner.go, ml/device.go)."""

from collections.abc import Iterable
from typing import NamedTuple

from memsim.engines.llamacpp.devices import MOST_GPUS
from memsim.engines.platform import context_bytes, gpu_budgets
from memsim.hardware.gpus import Gpu
from memsim.scenario import Machine

_LIBRARIES = {"NVIDIA": "cuda", "AMD": "rocm", "Apple": "metal", "Intel": "vulkan"}


class Card(NamedTuple):
    number: int  # Its index in the machine.
    library: str
    total: int
    free: int  # Ollama asks the driver before any runner has opened the GPU.
    usable: int  # What a runner then finds free.


def find_cards(machine: Machine) -> tuple[Card, ...]:
    libraries = [_library(gpu) for gpu in machine.gpus]
    budgets = {library: gpu_budgets(machine, library) for library in set(libraries)}
    cards = []
    for number, (gpu, library) in enumerate(zip(machine.gpus, libraries, strict=True)):
        budget = budgets[library][number]
        unopened = min(budget.free + context_bytes(gpu, library), budget.capacity)
        cards.append(Card(number, library, budget.capacity, unopened, budget.free))
    return tuple(cards)


def by_library(cards: Iterable[Card]) -> list[list[Card]]:
    """A model runs on the GPUs of one library."""
    groups: dict[str, list[Card]] = {}
    for card in cards:
        groups.setdefault(card.library, []).append(card)
    return [group[:MOST_GPUS] for group in groups.values()]


def _library(gpu: Gpu) -> str:
    # Ollama's ROCm begins after GCN (docs/gpu.mdx).
    return "vulkan" if gpu.architecture.startswith("GCN") else _LIBRARIES[gpu.vendor]
