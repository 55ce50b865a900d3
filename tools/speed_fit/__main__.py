"""Fit the speed model, write `speed.json`, and print the accuracy on sources left out of the fit."""

import json
from collections.abc import Mapping

import numpy as np

import memsim_data
from tools.speed_fit.accuracy import Accuracy
from tools.speed_fit.fit import Fit, Vector
from tools.speed_fit.measurements import read_measurements

JACOBIANS = 7
STEPS_A_JACOBIAN = 3


def main() -> None:
    runs = read_measurements()
    fit = Fit(loading := [run for run in runs if run.placement.loads])
    print(f"{len(loading):,} runs; {len(runs) - len(loading)} more are left out because MemSim says they won't load.\n")
    point = fit.prior
    for _ in range(JACOBIANS):
        slopes = fit.slopes(point)
        point = descend(fit, point, slopes, fit.weights)
    accuracy = Accuracy(fit.rows, fit.errors(point), left_out_errors(fit, point, slopes))
    results = {
        "constants": {name: telling_factors(factors) for name, factors in fit.values(point).items()},
        "ranges": {
            regime: {figure: [rounded(each) for each in factors] for figure, factors in figures.items()}
            for regime, figures in accuracy.ranges().items()
        },
        "sources": accuracy.sources,
    }
    (memsim_data.FOLDER / "speed.json").write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")
    print(accuracy.table())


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


def telling_factors(factors: Mapping[str, float]) -> dict[str, float]:
    return {scope: rounded(factor) for scope, factor in factors.items() if rounded(factor) != 1}


def rounded(value: float) -> float:
    return float(f"{value:.3g}")


if __name__ == "__main__":
    main()
