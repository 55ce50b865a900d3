"""What the window keeps between runs."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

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
Item = TypeVar("Item")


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
    file_times: dict[str, float]
    stamp: str  # New at each write, so that a window can tell another's.

    @property
    def unsaved(self) -> list[Scenario]:
        """What no file holds, and nobody was asked about."""
        return [self.current] if self.current != self.opened and not self.path else []


@dataclass
class Session:
    """One that wasn't loaded is never written."""

    tabs: Tabs | None = None
    recent: list[Path] = field(default_factory=list)
    drafts: list[Scenario] = field(default_factory=list)  # Unsaved scenarios that another took the place of.
    offers_detection: bool = False
    appearance: Appearance = "system"
    geometry: str = ""
    file_times: dict[str, float] = field(default_factory=dict)  # Of each file when this window opened or saved it.
    is_kept: bool = False
    problem: str = ""  # Why the last state did not come back.
    _last: _Stored | None = None  # As this window read or wrote it.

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
        rest = (stored.offers_detection, stored.appearance, stored.geometry, stored.file_times)
        return cls(tabs, list(stored.recent), stored.drafts, *rest, is_kept=True, _last=stored)

    def save(self, tabs: Tabs) -> None:
        if not self.is_kept:
            return
        if (data := _SHELF.read(_NAME)) and data.get("stamp") != (self._last and self._last.stamp):
            try:
                self._merge(_Stored.parse(data))
            except InputError:
                _SHELF.set_aside(_NAME)
        stored = _Stored.model_construct(
            current=tabs.current,
            opened=tabs.origin.scenario,
            path=tabs.origin.path,
            left=list(tabs.left.values()),
            picked_quants=dict(tabs.picked_quants),
            guesses=dict(tabs.guesses),
            recent=list(self.recent),
            drafts=self.drafts,
            offers_detection=self.offers_detection,
            appearance=self.appearance,
            geometry=self.geometry,
            file_times={path: time for path, time in self.file_times.items() if Path(path) == tabs.origin.path},
            stamp=os.urandom(8).hex(),
        )
        _SHELF.write(_NAME, {name: _to_json(value) for name, value in stored})
        self._last = stored

    def _merge(self, theirs: _Stored) -> None:
        """Another window has written since. Its unsaved scenario becomes a draft, as this one's did there."""
        recent, drafts, own = (self._last.recent, self._last.drafts, self._last.unsaved) if self._last else ([], [], [])
        self.recent = _distinct(_without(self.recent, recent) + theirs.recent)[:MOST_RECENT]
        others = theirs.unsaved + _without(theirs.drafts, own)
        self.drafts = _distinct(_without(self.drafts, drafts) + others)[:MOST_DRAFTS]

    def add_recent(self, path: Path) -> None:
        self.recent = _distinct([path, *self.recent])[:MOST_RECENT]
        self.file_times[str(path)] = _time_of(path)

    def has_changed_elsewhere(self, path: Path) -> bool:
        return _time_of(path) not in (0, self.file_times.get(str(path)))

    def add_draft(self, scenario: Scenario) -> None:
        self.drafts = _distinct([scenario, *self.drafts])[:MOST_DRAFTS]


def _time_of(path: Path) -> float:
    try:
        return path.stat().st_mtime if path.is_file() else 0
    except OSError:
        return 0


def _to_json(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_to_json, value))
    return value.to_json() if isinstance(value, Scenario) else str(value) if isinstance(value, Path) else value


def _distinct(items: list[Item]) -> list[Item]:
    return [each for index, each in enumerate(items) if each not in items[:index]]


def _without(items: list[Item], others: list[Item]) -> list[Item]:
    return [each for each in items if each not in others]


def _count_set_aside() -> int:
    return len(list((data_folder() / _SHELF.kind).glob("*.damaged-*")))
