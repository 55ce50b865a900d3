"""What the engines' tabs share and what each keeps, as one frozen value: undo and the next start restore it whole."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from memsim.advice.context import OPTIONS, chosen_context, context_shares
from memsim.models.model import Model
from memsim.models.quants import nearest_quant
from memsim.scenario import ENGINES, Engine, Machine, Scenario
from memsim.scenario.settings import MOST_TOKENS


@dataclass(eq=False)
class Origin:
    """Where a scenario came from. Saving changes it in place, so every step since the opening sees the change."""

    scenario: Scenario  # As it was opened, or last saved.
    path: Path | None = None


@dataclass(frozen=True)
class Tabs:
    current: Scenario
    origin: Origin
    left: Mapping[str, Scenario]  # Each other tab, as the user left it.
    picked_quants: Mapping[str, str]  # By engine, the latest pick last.
    guesses: Mapping[str, str] = field(default_factory=dict)  # Why detection was unsure of a field of the machine.

    @classmethod
    def of(cls, scenario: Scenario, path: Path | None = None) -> "Tabs":
        return cls(scenario, Origin(scenario, path), {}, {scenario.engine.name: scenario.quant})

    @property
    def modified(self) -> bool:
        return self.current != self.origin.scenario

    def showing(self, scenario: Scenario) -> "Tabs":
        """A scenario that brings another quant or engine counts as a pick of its quant."""
        same_pick = (scenario.engine.name, scenario.quant) == (self.current.engine.name, self.current.quant)
        return self._moved(scenario) if same_pick else self._moved(scenario).with_quant(scenario.quant)

    def with_model(self, model: Model) -> "Tabs":
        if model == self.current.model:
            return self
        return self._moved(self._with_nearest_quant(self.current.model_copy(update={"model": model})))

    def with_model_file(self, scenario: Scenario) -> "Tabs":
        """A model that brings its own quant, which then replaces the picks of all tabs."""
        return replace(self._moved(scenario), picked_quants={scenario.engine.name: scenario.quant})

    def with_machine(self, machine: Machine, guesses: Mapping[str, str]) -> "Tabs":
        return replace(self, current=self.current.model_copy(update={"machine": machine}), guesses=guesses)

    def without_guesses(self, *paths: str) -> "Tabs":
        return replace(self, guesses={path: why for path, why in self.guesses.items() if path not in paths})

    def with_quant(self, quant: str) -> "Tabs":
        now = self.current
        scenario = now if quant == now.quant else now.changed(quant=quant, weights_gib=None)
        others = {engine: each for engine, each in self.picked_quants.items() if engine != now.engine.name}
        return replace(self, current=scenario, picked_quants=others | {now.engine.name: scenario.quant})

    def on_engine(self, name: str) -> "Tabs":
        """Takes the model, the machine, the workload and the context per request to another engine."""
        now = self.current
        if name == now.engine.name:
            return self
        left = self.left.get(name)
        engine = _with_request_context(left.engine if left else ENGINES[name](), chosen_context(now.engine))
        scenario = now.model_copy(update={"engine": engine})
        if left and left.model == now.model and name in self.picked_quants:
            return self._moved(scenario.model_copy(update={"quant": left.quant, "weights_gib": left.weights_gib}))
        return self._moved(self._with_nearest_quant(scenario))

    def _moved(self, scenario: Scenario) -> "Tabs":
        tabs = {**self.left, self.current.engine.name: self.current}
        tabs.pop(scenario.engine.name, None)
        before, after = self.current.machine, scenario.machine
        settled = (path for path in self.guesses if _value_at(before, path) != _value_at(after, path))
        return replace(self.without_guesses(*settled), current=scenario, left=tabs)

    def _with_nearest_quant(self, scenario: Scenario) -> Scenario:
        *_, latest = self.picked_quants.values()
        wanted = self.picked_quants.get(scenario.engine.name, latest)
        quant = nearest_quant(scenario.model, wanted, scenario.gguf)
        # A known size belongs to one file, so it goes when the file does.
        same_file = (scenario.model, quant) == (self.current.model, self.current.quant)
        return scenario.model_copy(update={"quant": quant, "weights_gib": scenario.weights_gib if same_file else None})


def _value_at(machine: Machine, path: str) -> object:
    """For "ram_type", or "gpus.0.free_mib"."""
    match path.split("."):
        case ["gpus", index, name]:
            return [(gpu.id, getattr(gpu, name, None)) for at, gpu in enumerate(machine.gpus) if str(at) == index]
    return getattr(machine, path, None)


def _with_request_context(engine: Engine, tokens: int | None) -> Engine:
    if chosen_context(engine) == tokens:
        return engine  # Keeps a total that the slots don't divide evenly.
    total = tokens and min(MOST_TOKENS, tokens * context_shares(engine))
    return engine.changed(**{OPTIONS[engine.name]: total})
