"""What the errors of a fit say: how accurate each regime is, and the ranges that hold 80% of its runs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memsim.speed.constants import fitted
from memsim.speed.ranges import evidence, widening
from memsim.speed.step import StepCost
from tools.speed_fit.fit import Vector
from tools.speed_fit.measurements import Measured, source_weights

HEADING = "| Regime | Figure | Runs | Sources | Left out: median | 90th percentile | Fitted: median | 90th percentile |"


class Accuracy:
    def __init__(self, rows: Sequence[tuple[Measured, str]], fitted_errors: Vector, left_out_errors: Vector) -> None:
        """An error is the logarithm of predicted over measured."""
        self._runs, self._fitted, self._left_out = [run for run, _ in rows], fitted_errors, left_out_errors
        self._scopes = [StepCost(run.scenario, run.placement, fitted()).processor.scopes for run in self._runs]
        self._kinds: dict[tuple[str, str], list[int]] = defaultdict(list)
        sources = defaultdict(set)
        for row, (run, figure) in enumerate(rows):
            if run.judged:
                self._kinds[run.group, figure].append(row)
                for scope in self._scopes[row]:
                    sources[scope].add(run.source)
        self.sources = {scope: len(sources[scope]) for scope in sorted(sources)}

    def ranges(self) -> dict[str, dict[str, list[float]]]:
        """Factors before widening. Each error was made with one source fewer behind its hardware than there is now."""
        ranges: dict[str, dict[str, list[float]]] = defaultdict(dict)
        for (regime, figure), rows in sorted(self._kinds.items()):
            if regime != "ssd":
                powers = [widening(evidence(self._scopes[row], self.sources) - 1) for row in rows]
                ranges[regime][figure] = self._quantiles(
                    np.exp(-self._left_out[rows] / np.array(powers)), rows, 0.1, 0.9
                )
        return ranges

    def table(self) -> str:
        lines = [HEADING, "|---" * (HEADING.count("|") - 1) + "|"]
        for (regime, figure), rows in sorted(self._kinds.items()):
            counts = len(rows), len({self._runs[row].source for row in rows})
            errors = (abs(np.expm1(each[rows])) for each in (self._left_out, self._fitted))
            shares = (f"{share:.0%}" for each in errors for share in self._quantiles(each, rows, 0.5, 0.9))
            lines.append(f"| {' | '.join(map(str, (regime, figure, *counts, *shares)))} |")
        return "\n".join(lines)

    def _quantiles(self, values: NDArray[np.floating[Any]], rows: list[int], *shares: float) -> list[float]:
        weights = source_weights([self._runs[row].source for row in rows])
        return list(np.quantile(values, shares, weights=weights, method="inverted_cdf"))
