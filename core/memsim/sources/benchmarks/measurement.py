"""One figure that a benchmark printed, with the scenario that it ran."""

import math
from dataclasses import dataclass
from typing import Literal

from memsim.errors import InputError
from memsim.scenario import Scenario

LARGEST_FIGURE = 1e15


@dataclass(frozen=True)
class Measurement:
    label: str
    scenario: Scenario
    figure: str  # Its name in `Speed`.
    value: float

    def __post_init__(self) -> None:
        if not self.value > 0:
            raise InputError(f"the result for {self.label} is 0, so that run failed")

    @property
    def unit(self) -> Literal["ms", "tok/s"]:
        return "ms" if self.figure.endswith("_ms") else "tok/s"


def number(value: object, name: str) -> float:
    """A spreadsheet may have saved it with a decimal comma."""
    try:
        parsed = float(str(value).replace(",", "."))
    except ValueError:
        parsed = math.nan
    if not abs(parsed) < LARGEST_FIGURE:
        raise InputError(f"the benchmark's {name} is {'missing' if value is None else f'no number: {value!r:.40}'}")
    return parsed
