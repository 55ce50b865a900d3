"""A step's time, item by item. Each item keeps the numbers that it came from, for `working.py` to show."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

COMPUTE_BESIDE = {"GPU memory": "GPU compute", "RAM": "CPU"}


class Spent(NamedTuple):
    purpose: str  # "weights", "cache", "all-reduce"...
    resource: str  # What it waits for: "GPU memory", "RAM", "PCIe", "launches"...
    seconds: float
    numbers: tuple[float, ...]
    computing: float = 0  # The share of `seconds` that is the arithmetic of the processor beside that memory.
    uploaded: bool = False  # Whether the GPU does it for layers that live in RAM.


def overlapped(
    purpose: str, memory: str, size: float, read_s: float, arithmetic_s: float, power: float, *numbers: float
) -> Spent:
    """Reading and arithmetic at the same time: longer than either, shorter than both."""
    reading, computing = read_s**power, arithmetic_s**power
    both = reading + computing
    return Spent(purpose, memory, both ** (1 / power), (size, read_s, arithmetic_s, *numbers), computing / both)


def by_resource(items: Iterable[tuple[Spent, float]]) -> dict[str, float]:
    """The seconds of items that are each repeated some number of times."""
    seconds: defaultdict[str, float] = defaultdict(float)
    for item, repeats in items:
        seconds[item.resource] += repeats * item.seconds * (1 - item.computing)
        if item.computing:
            seconds[COMPUTE_BESIDE[item.resource]] += repeats * item.seconds * item.computing
    return seconds
