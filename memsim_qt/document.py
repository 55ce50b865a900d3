"""The one object that holds the scenario. Controls edit it, and views draw what it emits."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal

from memsim.advice.curves import CONTEXT_OPTIONS, context_shares
from memsim.estimate import Estimate, estimate
from memsim.hardware.gpus import Gpu
from memsim.models.catalogue import find_model
from memsim.models.quants import nearest_quant
from memsim.scenario import ENGINES, Engine, Scenario
from memsim.scenario.settings import MOST_TOKENS


class Document(QObject):
    """An edit that the scenario refuses raises `InputError` and changes nothing."""

    changed = Signal(Estimate)

    def __init__(self, scenario: Scenario) -> None:
        super().__init__()
        self.estimate = estimate(scenario)
        self._left: dict[str, Scenario] = {}  # Each other tab, as the user left it.
        self._picked_quants = {scenario.engine.name: scenario.quant}  # By engine, the latest pick last.

    @property
    def scenario(self) -> Scenario:
        return self.estimate.scenario

    def replace(self, scenario: Scenario) -> None:
        if scenario != self.scenario:
            self.estimate = estimate(scenario)
            self.changed.emit(self.estimate)

    def edit(self, part: str, field: str, value: object) -> None:
        """Sets one field of the engine, the machine or the workload."""
        changed = getattr(self.scenario, part).changed(**{field: value})
        self.replace(self.scenario.model_copy(update={part: changed}))

    def select_model(self, name: str) -> None:
        if (model := find_model(name)) != self.scenario.model:
            self.replace(self._with_nearest_quant(self.scenario.model_copy(update={"model": model})))

    def select_quant(self, quant: str) -> None:
        scenario = (
            self.scenario if quant == self.scenario.quant else self.scenario.changed(quant=quant, weights_gib=None)
        )
        self._picked_quants.pop(scenario.engine.name, None)
        self._picked_quants[scenario.engine.name] = scenario.quant
        self.replace(scenario)

    def select_gpus(self, gpus: Sequence[Gpu]) -> None:
        """A unified chip comes with the RAM size, of those sold, that is nearest the present one."""
        ram_gib = self.scenario.machine.ram_gib
        sizes = gpus[0].unified_sizes_gib if gpus else ()
        nearest = min(sizes, key=lambda size: abs(size - ram_gib), default=ram_gib)
        self.replace(self.scenario.with_machine(gpus=tuple(gpus), ram_gib=nearest))

    def select_engine(self, name: str) -> None:
        """Takes the model, the machine, the workload and the context per request to another engine."""
        now = self.scenario
        if name == now.engine.name:
            return
        self._left[now.engine.name] = now
        left = self._left.get(name)
        engine = _with_request_context(left.engine if left else ENGINES[name](), _request_context(now.engine))
        scenario = now.model_copy(update={"engine": engine})
        if left and left.model == now.model and name in self._picked_quants:
            self.replace(scenario.model_copy(update={"quant": left.quant, "weights_gib": left.weights_gib}))
        else:
            self.replace(self._with_nearest_quant(scenario))

    def _with_nearest_quant(self, scenario: Scenario) -> Scenario:
        *_, latest = self._picked_quants.values()
        wanted = self._picked_quants.get(scenario.engine.name, latest)
        quant = nearest_quant(scenario.model, wanted, scenario.gguf)
        # A known size belongs to one file, so it goes when the file does.
        same_file = (scenario.model, quant) == (self.scenario.model, self.scenario.quant)
        return scenario.model_copy(update={"quant": quant, "weights_gib": scenario.weights_gib if same_file else None})


def _request_context(engine: Engine) -> int | None:
    tokens: int | None = getattr(engine, CONTEXT_OPTIONS[engine.name])
    return max(1, tokens // context_shares(engine)) if tokens else None


def _with_request_context(engine: Engine, tokens: int | None) -> Engine:
    if _request_context(engine) == tokens:
        return engine  # Keeps a total that the slots don't divide evenly.
    total = tokens and min(MOST_TOKENS, tokens * context_shares(engine))
    return engine.changed(**{CONTEXT_OPTIONS[engine.name]: total})
