"""What the engines' tabs share and what each keeps, as one frozen value: undo and the next start restore it whole."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from memsim.advice.curves import CONTEXT_OPTIONS, context_shares
from memsim.models.model import Model
from memsim.models.quants import nearest_quant
from memsim.scenario import ENGINES, Engine, Scenario
from memsim.scenario.settings import MOST_TOKENS


@dataclass(frozen=True)
class Tabs:
    current: Scenario
    left: Mapping[str, Scenario]  # Each other tab, as the user left it.
    picked_quants: Mapping[str, str]  # By engine, the latest pick last.

    @classmethod
    def of(cls, scenario: Scenario) -> "Tabs":
        return cls(scenario, {}, {scenario.engine.name: scenario.quant})

    def showing(self, scenario: Scenario) -> "Tabs":
        """A scenario that brings another quant or engine counts as a pick of its quant."""
        same_pick = (scenario.engine.name, scenario.quant) == (self.current.engine.name, self.current.quant)
        return self._moved(scenario) if same_pick else self._moved(scenario).with_quant(scenario.quant)

    def with_model(self, model: Model) -> "Tabs":
        if model == self.current.model:
            return self
        return self._moved(self._with_nearest_quant(self.current.model_copy(update={"model": model})))

    def with_quant(self, quant: str) -> "Tabs":
        now = self.current
        scenario = now if quant == now.quant else now.changed(quant=quant, weights_gib=None)
        others = {engine: each for engine, each in self.picked_quants.items() if engine != now.engine.name}
        return Tabs(scenario, self.left, others | {now.engine.name: scenario.quant})

    def on_engine(self, name: str) -> "Tabs":
        """Takes the model, the machine, the workload and the context per request to another engine."""
        now = self.current
        if name == now.engine.name:
            return self
        left = self.left.get(name)
        engine = _with_request_context(left.engine if left else ENGINES[name](), _request_context(now.engine))
        scenario = now.model_copy(update={"engine": engine})
        if left and left.model == now.model and name in self.picked_quants:
            return self._moved(scenario.model_copy(update={"quant": left.quant, "weights_gib": left.weights_gib}))
        return self._moved(self._with_nearest_quant(scenario))

    def _moved(self, scenario: Scenario) -> "Tabs":
        tabs = {**self.left, self.current.engine.name: self.current}
        tabs.pop(scenario.engine.name, None)
        return replace(self, current=scenario, left=tabs)

    def _with_nearest_quant(self, scenario: Scenario) -> Scenario:
        *_, latest = self.picked_quants.values()
        wanted = self.picked_quants.get(scenario.engine.name, latest)
        quant = nearest_quant(scenario.model, wanted, scenario.gguf)
        # A known size belongs to one file, so it goes when the file does.
        same_file = (scenario.model, quant) == (self.current.model, self.current.quant)
        return scenario.model_copy(update={"quant": quant, "weights_gib": scenario.weights_gib if same_file else None})


def _request_context(engine: Engine) -> int | None:
    tokens: int | None = getattr(engine, CONTEXT_OPTIONS[engine.name])
    return max(1, tokens // context_shares(engine)) if tokens else None


def _with_request_context(engine: Engine, tokens: int | None) -> Engine:
    if _request_context(engine) == tokens:
        return engine  # Keeps a total that the slots don't divide evenly.
    total = tokens and min(MOST_TOKENS, tokens * context_shares(engine))
    return engine.changed(**{CONTEXT_OPTIONS[engine.name]: total})
