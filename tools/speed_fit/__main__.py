"""Fit the speed model, write `speed.json`, and print the accuracy on sources left out of the fit."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

import memsim_data
from memsim.speed.constants import ConstantTable
from memsim.speed.step import StepCost
from tools.speed_fit.fit import Fit, Vector
from tools.speed_fit.measurements import Measured, read_measurements, source_weights

JACOBIANS = 4
STEPS_A_JACOBIAN = 3
# No SSD run timed a prompt, and one source measured all their replies, so these are judgements.
SSD_RANGES = {"decode_tok_s": [0.5, 2.0], "prefill_tok_s": [0.4, 2.0]}


def main() -> None:
    runs = [run for run in read_measurements() if run.placement.loads]
    fit = Fit(runs)
    point = fit.prior
    for _ in range(JACOBIANS):
        slopes = fit.slopes(point)
        point = descend(fit, point, slopes, fit.weights)
    write_results(fit, point, left_out_errors(fit, point, slopes), runs)


def descend(fit: Fit, point: Vector, slopes: Vector, weights: Vector) -> Vector:
    for _ in range(STEPS_A_JACOBIAN):
        point = fit.improved(point, fit.errors(point), slopes, weights)
    return point


def left_out_errors(fit: Fit, point: Vector, slopes: Vector) -> Vector:
    """Each row's error under a fit that gave its source no weight."""
    sources = np.array([run.source for run, _ in fit.rows])
    errors = np.zeros(len(sources))
    for source in np.unique(sources):
        own = sources == source
        errors[own] = fit.errors(descend(fit, point, slopes, fit.weights * ~own))[own]
    return errors


def write_results(fit: Fit, point: Vector, left_out: Vector, runs: Sequence[Measured]) -> None:
    rows_by_kind = defaultdict(list)
    for row, (run, figure) in enumerate(fit.rows):
        if not run.old:
            rows_by_kind[run.group, figure].append(row)
    ranges: dict[str, dict[str, list[float]]] = defaultdict(dict)
    fitted = fit.errors(point)
    print("| Regime | Figure | Runs | Sources | Median | 90th percentile | Median when fitted |\n" + "|---" * 7 + "|")
    for (group, figure), rows in sorted(rows_by_kind.items()):
        sources = [fit.rows[row][0].source for row in rows]
        ranges[group][figure] = [rounded(each) for each in quantiles(np.exp(-left_out[rows]), sources, 0.1, 0.9)]
        median, late = quantiles(abs(np.expm1(left_out[rows])), sources, 0.5, 0.9)
        (inside,) = quantiles(abs(np.expm1(fitted[rows])), sources, 0.5)
        print(f"| {group} | {figure} | {len(rows)} | {len(set(sources))} | {median:.1%} | {late:.0%} | {inside:.1%} |")
    values = fit.values(point)
    results = {
        "constants": {name: telling_factors(factors) for name, factors in values.items()},
        "ranges": ranges | {"ssd": SSD_RANGES},
        "sources": sources_by_scope(runs, ConstantTable(values)),
    }
    (memsim_data.FOLDER / "speed.json").write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")


def quantiles(values: Vector, sources: Sequence[str], *shares: float) -> list[float]:
    return list(np.quantile(values, shares, weights=source_weights(sources), method="inverted_cdf"))


def telling_factors(factors: Mapping[str, float]) -> dict[str, float]:
    return {scope: rounded(factor) for scope, factor in factors.items() if rounded(factor) != 1}


def sources_by_scope(runs: Iterable[Measured], table: ConstantTable) -> dict[str, int]:
    sources = defaultdict(set)
    for run in runs:
        for scope in StepCost(run.scenario, run.placement, table).processor.scopes:
            sources[scope].add(run.source)
    return {scope: len(sources[scope]) for scope in sorted(sources)}


def rounded(value: float) -> float:
    return float(f"{value:.3g}")


if __name__ == "__main__":
    main()
