"""What comes of a pasted command or log."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from memsim.models.quants import nearest_quant
from memsim.scenario import Engine, Scenario
from memsim.units import format_bytes

# Differences within these are rounding, or the usual error of a figure.
_TOLERATED_SHARE = 0.05
_TOLERATED = {"bytes": 32 * 2**20, "percent": 3, "tokens": 0, "layers": 0, "tok/s": 0, "ms": 0}


@dataclass(frozen=True)
class Figure:
    """What an engine reported, beside what MemSim makes of the same scenario."""

    device: str  # A key of `Layout.devices`, or "" for the whole model.
    part: str  # "weights", "context", "compute", "KV pool"...
    logged: float
    estimated: float
    unit: Literal["bytes", "tokens", "layers", "percent", "tok/s", "ms"] = "bytes"

    @property
    def label(self) -> str:
        return f"{self.device.upper().replace('GPU', 'GPU ')} {self.part}".strip()

    @property
    def agrees(self) -> bool:
        slack = _TOLERATED_SHARE * self.logged if self.unit not in ("layers", "percent") else 0
        return abs(self.logged - self.estimated) <= max(slack, _TOLERATED[self.unit])

    def show(self, value: float) -> str:
        if self.unit in ("tok/s", "ms"):
            return f"{value:,.{0 if value >= 100 else 1}f} {self.unit}"
        return format_bytes(value) if self.unit == "bytes" else f"{value:,.0f}" + "%" * (self.unit == "percent")


@dataclass(frozen=True)
class Reading:
    """Every string may hold pasted text, and is to be shown as plain text."""

    kind: str  # "llama-server command", "Ollama log"...
    scenario: Scenario
    notes: tuple[str, ...] = ()  # What was assumed, and what stayed as it was.
    unmodelled: tuple[str, ...] = ()  # Flags that the estimate leaves out, with their values.
    comparison: tuple[Figure, ...] = ()
    causes: tuple[str, ...] = ()  # Why the figures differ, the likeliest first.
    names_model: bool = True  # If not, the model is still that of the scenario before.

    def to_json(self) -> dict[str, Any]:
        comparison = [asdict(figure) | {"agrees": figure.agrees} for figure in self.comparison]
        return vars(self) | {"scenario": self.scenario.to_json(), "comparison": comparison}


@dataclass
class Draft:
    """A reading while it is put together."""

    scenario: Scenario
    notes: list[str] = field(default_factory=list)
    unmodelled: list[str] = field(default_factory=list)
    comparison: list[Figure] = field(default_factory=list)
    causes: list[str] = field(default_factory=list)
    names_model: bool = False

    def set_engine(self, engine: type[Engine], options: dict[str, Any]) -> None:
        """What the text leaves out takes the engine's default. No flag names a release or a build, so those stay."""
        old = self.scenario.engine
        kept = old.model_dump(include={"version", "backend"}) if isinstance(old, engine) else {}
        given = {name: value for name, value in options.items() if value is not None}
        new = self.scenario.model_copy(update={"engine": engine.parse(kept | given)})
        if new.gguf != self.scenario.gguf and (quant := nearest_quant(new.model, new.quant, new.gguf)) != new.quant:
            new = new.changed(quant=quant, weights_gib=None)
        self.scenario = new

    def finish(self, kind: str) -> Reading:
        texts = (self.notes, self.unmodelled, self.causes)
        notes, unmodelled, causes = (tuple(dict.fromkeys(map(printable, each))) for each in texts)
        return Reading(kind, self.scenario, notes, unmodelled, tuple(self.comparison), causes, self.names_model)


def printable(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text[:400])
