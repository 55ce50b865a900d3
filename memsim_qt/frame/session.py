"""What the window keeps between runs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field

from memsim.errors import InputError
from memsim.models.quants import find_quant
from memsim.scenario import Scenario
from memsim.scenario.settings import Settings
from memsim.sources.store import Shelf, data_folder
from memsim_qt.tabs import Origin, Tabs
from memsim_qt.theme import Appearance

MOST_RECENT = 10
MOST_DRAFTS = 5
_SHELF = Shelf("window")
_NAME = "state"


class _Stored(Settings):
    current: Scenario
    opened: Scenario
    path: Path | None
    left: list[Scenario]
    picked_quants: dict[str, str] = Field(min_length=1)
    guesses: dict[str, str]
    recent: list[Path]
    drafts: list[Scenario]
    offers_detection: bool
    appearance: Appearance
    geometry: str


@dataclass
class Session:
    """One that wasn't loaded is never written."""

    tabs: Tabs | None = None
    recent: list[Path] = field(default_factory=list)
    drafts: list[Scenario] = field(default_factory=list)  # Unsaved scenarios that another took the place of.
    offers_detection: bool = False
    appearance: Appearance = "system"
    geometry: str = ""
    is_kept: bool = False
    problem: str = ""  # Why the last state did not come back.

    @classmethod
    def load(cls) -> "Session":
        set_aside = _count_set_aside()
        try:
            data = _SHELF.read(_NAME)
        except InputError:  # The shelf refuses to write over it, too.
            return cls(is_kept=True, problem="A newer release of MemSim wrote the last state, so it is left alone.")
        if data is None and _count_set_aside() == set_aside:
            return cls(offers_detection=True, is_kept=True)
        try:
            return cls._restored(_Stored.parse(data))
        except InputError:
            return cls().abandon()

    def abandon(self) -> "Session":
        """Sets the stored state aside, and gives a fresh session that says so."""
        self.is_kept = False
        _SHELF.set_aside(_NAME)
        where = data_folder() / _SHELF.kind
        return Session(is_kept=True, problem=f"The last state could not be used, and has been set aside in {where}.")

    @classmethod
    def _restored(cls, stored: _Stored) -> "Session":
        left: dict[str, Scenario] = {each.engine.name: each for each in stored.left}
        quants = {engine: find_quant(quant) for engine, quant in stored.picked_quants.items()}
        tabs = Tabs(stored.current, Origin(stored.opened, stored.path), left, quants, stored.guesses)
        return cls(
            tabs, stored.recent, stored.drafts, stored.offers_detection, stored.appearance, stored.geometry, True
        )

    def save(self, tabs: Tabs) -> None:
        if not self.is_kept:
            return
        data: dict[str, Any] = {
            "current": tabs.current.to_json(),
            "opened": tabs.origin.scenario.to_json(),
            "path": tabs.origin.path and str(tabs.origin.path),
            "left": [each.to_json() for each in tabs.left.values()],
            "picked_quants": dict(tabs.picked_quants),
            "guesses": dict(tabs.guesses),
            "recent": [str(path) for path in self.recent],
            "drafts": [each.to_json() for each in self.drafts],
            "offers_detection": self.offers_detection,
            "appearance": self.appearance,
            "geometry": self.geometry,
        }
        _SHELF.write(_NAME, data)

    def add_recent(self, path: Path) -> None:
        self.recent = list(dict.fromkeys([path, *self.recent]))[:MOST_RECENT]

    def add_draft(self, scenario: Scenario) -> None:
        self.drafts = [scenario, *(each for each in self.drafts if each != scenario)][:MOST_DRAFTS]


def _count_set_aside() -> int:
    return len(list((data_folder() / _SHELF.kind).glob("*.damaged-*")))
