"""Robust least squares on the logarithms of the constants, held to their priors."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from memsim.speed.constants import EVERYWHERE, Constants, ConstantTable
from memsim.speed.figures import run_workload
from tools.speed_fit.measurements import Measured, source_weights
from tools.speed_fit.priors import PRIORS, SCOPE_KINDS, prior_of

Vector = NDArray[np.float64]
Reading = tuple[tuple[str, ...], str]  # The scopes and the name of a constant that a prediction read.
# The scatter of the logarithm between two people who measure the same thing. Larger errors count ever less.
SCATTER = {"decode_tok_s": 0.08, "tpot_ms": 0.08, "total_tok_s": 0.1, "prefill_tok_s": 0.15, "ttft_ms": 0.2}
# Our own runs on one core differ only in their quant, and repeat within 2%.
GROUP_WEIGHTS = {"old-build": 0.3, "one-core": 4}
# Each source has a level of its own: its builds, drivers and clocks. That is fitted too, within these spreads, so
# that it does not leak into the constants; then it is thrown away.
LEVEL_SPREAD = 0.06
GROUP_LEVEL_SPREADS = {"old-build": 0.2, "one-core": 1.0}
# A measured throughput takes in the run's start and end, and some sources don't say how long the run was.
UNSTATED_RUN_SPREAD = 0.12
NUDGE = 0.02
LONGEST_STEP = 0.6


class Fit:
    def __init__(self, runs: Sequence[Measured]) -> None:
        self.rows = [(run, figure) for run in runs for figure in run.figures]
        scopes = dict.fromkeys([EVERYWHERE, *(scope for kind in SCOPE_KINDS.values() for scope in kind)])
        priors = {(name, scope): prior for name in PRIORS for scope in scopes if (prior := prior_of(name, scope))}
        self._factors = list(priors)
        for run, figure in self.rows:
            priors[_level(run, figure)] = 1, _level_spread(run, figure)
        self._column = {key: column for column, key in enumerate(priors)}
        self._levels = [self._column[_level(run, figure)] for run, figure in self.rows]
        self.prior: Vector = np.log([value for value, _ in priors.values()])
        self._precision: Vector = np.array([spread**-2.0 for _, spread in priors.values()])
        self._scatter: Vector = np.array([SCATTER[figure] for _, figure in self.rows])
        weights = source_weights([(run.source, run.group, figure) for run, figure in self.rows])
        self.weights: Vector = np.array(weights) * [GROUP_WEIGHTS.get(run.group, 1) for run, _ in self.rows]

    def values(self, point: Vector) -> dict[str, dict[str, float]]:
        values: dict[str, dict[str, float]] = defaultdict(dict)
        for (name, scope), logarithm in zip(self._factors, point, strict=False):
            values[name][scope] = math.exp(logarithm)
        return dict(values)

    def errors(self, point: Vector) -> Vector:
        """The logarithm of predicted over measured, for each row."""
        table = ConstantTable(self.values(point))
        predicted = {run: _predict(run, table) for run in dict.fromkeys(run for run, _ in self.rows)}
        return np.array([predicted[run][figure] - math.log(run.figures[figure]) for run, figure in self.rows])

    def slopes(self, point: Vector) -> Vector:
        """The Jacobian. Each prediction is nudged only in the constants that it reads."""
        probe = _Probe(self.values(point))
        by_run = {run: probe.slopes(run) for run in dict.fromkeys(run for run, _ in self.rows)}
        slopes = np.zeros((len(self.rows), len(point)))
        for row, (run, figure) in enumerate(self.rows):
            for (scopes, name), slope in by_run[run].items():
                for key in self._column.keys() & {(name, scope) for scope in (EVERYWHERE, *scopes)}:
                    slopes[row, self._column[key]] += slope[figure]
            slopes[row, self._levels[row]] = 1
        return slopes

    def improved(self, point: Vector, errors: Vector, slopes: Vector, weights: Vector) -> Vector:
        """One Gauss-Newton step on a Student-t loss."""
        step, errors = np.zeros_like(point), errors + point[self._levels]
        for _ in range(6):
            trust = weights / (self._scatter**2 + (errors + slopes @ step) ** 2 / 3)
            curvature = slopes.T @ (trust[:, None] * slopes) + np.diag(self._precision)
            pull = slopes.T @ (trust * errors) + self._precision * (point - self.prior)
            step[:] = -np.linalg.solve(curvature, pull)
        return point + step * min(1, LONGEST_STEP / np.abs(step).max())


def _level(run: Measured, figure: str) -> tuple[str, str]:
    return figure, f"{run.source} {run.judged} {run.placement.kernels.backend}"


def _level_spread(run: Measured, figure: str) -> float:
    if run.group in GROUP_LEVEL_SPREADS:
        return GROUP_LEVEL_SPREADS[run.group]
    return UNSTATED_RUN_SPREAD if figure == "total_tok_s" and not run.scenario.workload.requests else LEVEL_SPREAD


def _predict(run: Measured, table: ConstantTable) -> dict[str, float]:
    figures = run_workload(run.scenario, run.placement, table).figures
    return {figure: math.log(figures[figure]) for figure in run.figures}


class _Probe(ConstantTable):
    """Notes which constants a prediction reads, then nudges them one at a time."""

    _read: set[Reading] | None = None
    _nudged: Reading = ((), "")

    def slopes(self, run: Measured) -> dict[Reading, dict[str, float]]:
        read: set[Reading] = set()
        self._read = read
        before = _predict(run, self)
        self._read, slopes = None, {}
        for self._nudged in read:
            after = _predict(run, self)
            slopes[self._nudged] = {figure: (before[figure] - after[figure]) / NUDGE for figure in before}
        return slopes

    def constants(self, *scopes: str) -> Constants:
        constants = super().constants(*scopes)
        if self._read is not None:
            return cast(Constants, _Recorder(constants, scopes, self._read))
        nudged_scopes, name = self._nudged
        if scopes != nudged_scopes:
            return constants
        return replace(constants, **{name: getattr(constants, name) * math.exp(-NUDGE)})


class _Recorder:
    def __init__(self, constants: Constants, scopes: tuple[str, ...], read: set[Reading]) -> None:
        self._constants, self._scopes, self._read = constants, scopes, read

    def __getattr__(self, name: str) -> Any:
        self._read.add((self._scopes, name))
        return getattr(self._constants, name)
