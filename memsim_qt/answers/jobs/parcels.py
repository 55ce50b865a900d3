"""Scenarios and table rows, as they travel between the processes."""

from functools import lru_cache
from typing import Any, NamedTuple

from memsim.engines.placement import Verdict
from memsim.models.model import Model
from memsim.scenario import Scenario

Parcel = dict[str, Any]  # A catalogue model travels as its id.


class Cell(NamedTuple):
    text: str
    value: str | float | None  # What it is sorted by, and saved as.
    verdict: Verdict | None = None


class Row(NamedTuple):
    cells: tuple[Cell, ...]
    scenario: Parcel


def words(text: str) -> Cell:
    return Cell(text, text)


def pack(scenario: Scenario) -> Parcel:
    _first_seen(scenario.model)
    return scenario.to_json()


def unpack(parcel: Parcel) -> Scenario:
    scenario = Scenario.parse(parcel)
    return scenario.model_copy(update={"model": _first_seen(scenario.model)})


@lru_cache(maxsize=8)
def _first_seen(model: Model) -> Model:
    """Models key caches, in which a copy would be compared tensor by tensor at every look-up."""
    return model
