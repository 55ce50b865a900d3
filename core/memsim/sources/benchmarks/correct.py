"""The smallest corrections of a machine's devices that explain what it measured."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from memsim.engines import place
from memsim.engines.placement import Placement, Verdict
from memsim.errors import InputError
from memsim.scenario.calibration import CPU, MOST_FACTOR, Correction
from memsim.sources.benchmarks.measurement import Measurement
from memsim.speed.constants import fitted
from memsim.speed.figures import Run, run_workload

# How much each factor differs between machines, as the standard deviation of its logarithm. Where one figure leaves
# the cause open, the correction goes to the likelier: a GPU's bandwidth is well known, a CPU's is not.
GPU_SPREADS = {"replies": 0.15, "prompts": 0.3, "launches": 0.3}
CPU_SPREADS = {"replies": 0.4, "prompts": 0.5, "launches": 0.1}
NOISE = 0.02  # Between two runs of one benchmark.
MOST_MISS = 6  # A larger factor between measured and predicted means a wrong scenario, not an unusual machine.
NUDGE = 0.01
ROUNDS, SWEEPS = 4, 300

Factor = tuple[str, str, str]  # A device, a backend and a field of `Correction`.


class Trial(NamedTuple):
    measured: Measurement
    placement: Placement

    def run(self, corrections: tuple[Correction, ...]) -> Run:
        scenario = self.measured.scenario
        machine = scenario.machine.model_copy(update={"calibration": corrections or None})
        return run_workload(scenario.model_copy(update={"machine": machine}), self.placement, fitted())

    def predict(self, corrections: tuple[Correction, ...]) -> float:
        return self.run(corrections).figures[self.measured.figure]

    def miss(self, corrections: tuple[Correction, ...]) -> float:
        return math.log(self.predict(corrections) / self.measured.value)


def usable(measurements: Sequence[Measurement], notes: list[str]) -> list[Trial]:
    """Leaves out, with a note, what this machine can't have measured; refuses if that is everything."""
    trials = [Trial(each, place(each.scenario)) for each in measurements]
    doubts = [(trial, _doubt(trial)) for trial in trials]
    if all(doubt for _, doubt in doubts):
        raise InputError(f"{trials[0].measured.label} {doubts[0][1]}; set the machine and the model that ran it first")
    notes += [f"Left out: {trial.measured.label} {doubt}." for trial, doubt in doubts if doubt]
    return [trial for trial, doubt in doubts if not doubt]


def _doubt(trial: Trial) -> str | None:
    if not trial.placement.loads:
        return "would not load on this machine"
    if trial.placement.verdict is Verdict.SSD_SPILL:
        return "would run from the SSD on this machine, which says nothing of its processors"
    if (factor := math.exp(abs(trial.miss(())))) > MOST_MISS:
        return f"is {factor:,.0f} times off the prediction, more than machines of one kind differ"
    return None


def corrections_for(trials: Sequence[Trial], before: tuple[Correction, ...]) -> tuple[Correction, ...]:
    """Gauss-Newton on the logarithms, held to the earlier corrections. Devices that took no part keep theirs."""
    used = {each.correction: None for trial in trials for each in trial.run(before).server.cost.processors}
    spreads = {
        (each.device, each.backend, name): spread
        for each in used
        for name, spread in (CPU_SPREADS if each.device == CPU else GPU_SPREADS).items()
    }

    def corrections(shifts: dict[Factor, float]) -> tuple[Correction, ...]:
        return (*(each for each in before if each not in used), *(_shifted(each, shifts) for each in used))

    shifts = dict.fromkeys(spreads, 0.0)
    for _ in range(ROUNDS):
        misses = [trial.miss(corrections(shifts)) for trial in trials]
        slopes = {}
        for factor, shift in shifts.items():
            nudged = corrections(shifts | {factor: shift + NUDGE})
            slopes[factor] = [(trial.miss(nudged) - miss) / NUDGE for trial, miss in zip(trials, misses, strict=True)]
        for _ in range(SWEEPS):  # The linear problem, one factor at a time.
            for factor, slope in slopes.items():
                stiffness = (NOISE / spreads[factor]) ** 2
                step = -(_dot(slope, misses) + stiffness * shifts[factor]) / (_dot(slope, slope) + stiffness)
                shifts[factor] += step
                misses = [miss + step * each for miss, each in zip(misses, slope, strict=True)]
    return corrections(shifts)


def _shifted(correction: Correction, shifts: dict[Factor, float]) -> Correction:
    def factor(name: str) -> float:
        value = getattr(correction, name) * math.exp(shifts[correction.device, correction.backend, name])
        return float(round(min(MOST_FACTOR, max(1 / MOST_FACTOR, value)), 4))

    return correction.model_copy(update={name: factor(name) for name in GPU_SPREADS})


def _dot(first: Sequence[float], second: Sequence[float]) -> float:
    return sum(one * other for one, other in zip(first, second, strict=True))
