"""The runs in `measurements.jsonl`: a scenario, what was measured, and who measured it."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from memsim.engines import place
from memsim.engines.placement import Placement
from memsim.scenario import Scenario

PATH = Path(__file__).with_name("measurements.jsonl")
MOST_WEIGHT_A_SOURCE = 10


@dataclass(frozen=True, eq=False)
class Measured:
    source: str
    group: str  # "resident", "offloaded", "ssd", "serving", "old-build" (2024 and earlier) or "one-core".
    scenario: Scenario
    placement: Placement
    figures: dict[str, float]

    @property
    def judged(self) -> bool:
        """The other runs teach shapes, not levels."""
        return self.group not in ("old-build", "one-core")


def read_measurements() -> list[Measured]:
    runs = []
    for line in PATH.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        scenario = Scenario.parse(row["scenario"])
        runs.append(Measured(row["source"], row["group"], scenario, place(scenario), row["measured"]))
    return runs


def source_weights(sources: Sequence[object]) -> list[float]:
    """One person's many runs share their mistakes, so no source counts for more than ten."""
    counts = Counter(sources)
    return [min(1, MOST_WEIGHT_A_SOURCE / counts[source]) for source in sources]
