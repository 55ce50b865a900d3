"""Best settings, and what to say of them."""

from collections.abc import Iterator
from typing import NamedTuple

from memsim.advice.compare import compare
from memsim.advice.fixes.titles import settings_to_change
from memsim.advice.tune import tune
from memsim.estimate import estimate
from memsim_qt.answers.jobs.parcels import Parcel, pack, unpack


class Best(NamedTuple):
    words: str
    scenario: Parcel | None = None  # None if there is nothing to change.


def best_settings(parcel: Parcel) -> Iterator[Best]:
    now = estimate(unpack(parcel))
    best = tune(now.scenario)
    if not best.speed:
        yield Best("No settings alone make this load. “What would help” has changes that do.")
    elif best.placement.command == now.placement.command:
        yield Best("These are already the best settings for this workload.")
    else:
        settings = settings_to_change(now.scenario, best.scenario)
        results = [row for row in compare([now, best]) if row.differs and row.section == "Result"]
        effects = (f"{row.label} {' → '.join(row.cells if now.speed else row.cells[1:])}" for row in results[:3])
        effect = " · ".join(effects) or "The speed is about the same."
        yield Best(f"Best settings: {settings or 'the defaults'}\n{effect}", pack(best.scenario))
