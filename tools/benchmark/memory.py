"""The window's memory with its plots open, and over a long run of random changes."""

import random

import psutil
from PySide6.QtWidgets import QApplication

from memsim.units import MIB
from memsim_qt.window import Window
from tools.benchmark.timing import Clock, Result
from tools.benchmark.user import random_pick, settle, window_on

CHANGES = 10_000
PAINTED = 20  # One change in so many is painted.
SEARCHED = 500  # One in so many waits for its plot and its advice.
NEW_TAB = 0.02


def measure(case: str, clock: Clock) -> list[Result]:
    with window_on(case) as window:
        for tab in (1, 2, 0):
            window.select_tab(tab)
            settle(window)
        own, others = _memory()
        chance = random.Random(0)
        _change(window, chance, CHANGES // 2)
        halfway = sum(_memory())
        _change(window, chance, CHANGES // 2)
        return [
            Result("Memory of the window, all tabs' plots open", own, 160, "MiB"),
            Result("With the search process", own + others, 160, "MiB"),
            Result(f"After {CHANGES // 2:,} random changes", halfway, unit="MiB"),
            Result(f"After {CHANGES:,}", sum(_memory()), unit="MiB"),
        ]


def _change(window: Window, chance: random.Random, changes: int) -> None:
    for change in range(1, changes + 1):
        if chance.random() < NEW_TAB:
            window.select_tab(chance.randrange(window.tabs.count()))
        else:
            random_pick(window, chance)()
        if change % PAINTED == 0:
            QApplication.processEvents()
        if change % SEARCHED == 0:
            settle(window)


def _memory() -> tuple[float, float]:
    """In MiB: all that the window holds, libraries included, and what its child processes hold besides."""
    process = psutil.Process()
    return process.memory_info().rss / MIB, sum(child.memory_full_info().uss for child in process.children()) / MIB
