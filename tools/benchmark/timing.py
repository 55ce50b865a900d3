"""Clocks, and the figures that are read from them."""

import math
import os
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class Result(NamedTuple):
    what: str
    value: float
    target: float | None = None  # The most that it should be.
    unit: str = "ms"

    @property
    def shown(self) -> str:
        figure = f"{self.value:,.{0 if abs(self.value) >= 20 else 1 if abs(self.value) >= 3 else 2}f}"
        return f"**{figure}**" if self.target and self.value > self.target else figure


class Clock(NamedTuple):
    cpu: bool

    def now(self) -> float:
        """In milliseconds. CPU time includes that of the child processes that have ended, except on Windows."""
        if not self.cpu:
            return 1000 * time.perf_counter()
        times = os.times()
        return 1000 * (time.process_time() + times.children_user + times.children_system)

    def time(self, work: Callable[..., object], *arguments: Any) -> float:
        start = self.now()
        work(*arguments)
        return self.now() - start


def p95(values: Sequence[float]) -> float:
    return sorted(values)[math.ceil(0.95 * len(values)) - 1]
