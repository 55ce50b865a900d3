"""A control, declared as data, and the ways in which values are shown and read."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from memsim.estimate import Estimate
from memsim.scenario.settings import Settings
from memsim.units import format_tokens, plural
from memsim_qt.controls.choice import Option

Show = Callable[[Any, Estimate], str]


def plain(value: Any, now: Estimate) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple | list):
        return ",".join(f"{share:g}" for share in value)
    return f"{value:g}" if isinstance(value, float) else str(value)


def tokens(value: int, now: Estimate) -> str:
    return f"{format_tokens(value)} token{'' if value == 1 else 's'}" if value else "none"


def counted(noun: str) -> Show:
    return lambda value, now: plural(value, noun)


def measured(unit: str) -> Show:
    return lambda value, now: f"{value:g} {unit}"


def without_unit(text: str) -> str:
    """What was typed, less the words that a control shows after its value: "48K tokens" is "48K"."""
    return re.sub(r"\s+(?:\(|[a-z]{2}|s$).*", "", text, flags=re.IGNORECASE)


class Control(NamedTuple):
    label: str
    field: str
    values: Iterable[Any] | Callable[[Estimate], Iterable[Any]]
    show: Show = plain
    typed: bool = False  # Whether it takes values that it doesn't list.
    advanced: bool = False
    beside: bool = False  # Shares the row of the control before it.
    tip: str = ""  # For a field without a description.
    unset: str = "auto"  # What a field that may be left out is called then.
    resolve: Callable[[Estimate], Any] | None = None  # For an automatic choice that isn't the engine's.
    enabled: Callable[[Estimate], bool] = lambda now: True

    def current(self, settings: Settings, now: Estimate) -> Option:
        value = getattr(settings, self.field)
        if value is not None:
            return Option(self.show(value, now), value)
        resolved = self.resolve(now) if self.resolve else now.placement.settings.get(self.field)
        return Option(self.unset if resolved is None else f"{self.unset} ({self.show(resolved, now)})", None)

    def options(self, settings: Settings, now: Estimate) -> list[Option]:
        values = list(self.values(now) if callable(self.values) else self.values)
        current = getattr(settings, self.field)
        if current not in values and all(isinstance(value, int | float) for value in (current, *values)):
            values = sorted([current, *values])  # So that the arrow keys step from a typed value to its neighbours.
        unset = [Option(self.unset, None)] if type(settings).model_fields[self.field].default is None else []
        return unset + [Option(self.show(value, now), value) for value in values]

    def description(self, settings: type[Settings]) -> str:
        return self.tip or settings.model_fields[self.field].description or ""
