"""From the start of the process to the first painted frame, with the case as the state that was left last time."""

import subprocess
import sys
import time
from statistics import median

from memsim.scenario import Scenario
from memsim_qt.frame.session import Session
from memsim_qt.tabs import Tabs
from tools.benchmark.cases import CASES
from tools.benchmark.timing import Clock, Result

PAIRS = 7


def measure(case: str, clock: Clock) -> list[Result]:
    def first_frame(window: str) -> float:
        started = time.time()
        said = subprocess.check_output([sys.executable, "-m", "tools.benchmark.first_frame", window])
        painted, cpu = map(float, said.split())
        return 1000 * (cpu if clock.cpu else painted - started)

    Session(is_kept=True).save(Tabs.of(Scenario.parse(CASES[case])))
    first_frame("memsim")  # Writes the bytecode.
    pairs = [(first_frame("memsim"), first_frame("bare")) for _ in range(PAIRS)]
    return [
        Result("First frame", median(ours for ours, _ in pairs)),
        Result("First frame against a bare window", median(ours / bare for ours, bare in pairs), 2.5, "×"),
    ]
