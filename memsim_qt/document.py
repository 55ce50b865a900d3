"""The one object that holds the scenario. Controls edit it, and views draw what it emits."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from memsim.estimate import Estimate, estimate
from memsim.hardware.gpus import Gpu
from memsim.models.catalogue import find_model
from memsim.scenario import Machine, Scenario
from memsim_qt.tabs import Tabs

if TYPE_CHECKING:
    from memsim.sources.models.imported import Imported

MOST_STEPS = 500


class Document(QObject):
    """Each edit is one step to undo. One that the scenario refuses raises `InputError` and changes nothing."""

    changed = Signal(Estimate)

    def __init__(self, start: Scenario | Tabs) -> None:
        super().__init__()
        self.tabs = start if isinstance(start, Tabs) else Tabs.of(start)
        self.estimate = estimate(self.tabs.current)
        self._past: deque[Tabs] = deque(maxlen=MOST_STEPS)
        self._future: deque[Tabs] = deque()
        self._gesture: object = None

    @property
    def scenario(self) -> Scenario:
        return self.estimate.scenario

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def replace(self, scenario: Scenario, gesture: object = None) -> None:
        """Edits in a row that give the same `gesture`, such as an `object()` made when a drag starts, are one step."""
        self.apply(self.tabs.showing(scenario), gesture)

    def edit(self, part: str, field: str, value: object, gesture: object = None) -> None:
        """Sets one field of the engine, the machine or the workload."""
        changed = getattr(self.scenario, part).changed(**{field: value})
        self.apply(self.tabs.showing(self.scenario.model_copy(update={part: changed})).without_guesses(field), gesture)

    def select_model(self, name: str) -> None:
        self.apply(self.tabs.with_model(find_model(name)))

    def select_imported(self, imported: "Imported", engine: str | None = None) -> None:
        """A GGUF leaves vLLM's tab for one that reads it."""
        if imported.model.file_quant and not self.scenario.gguf:
            engine = engine or "llama-server"
        tabs = self.tabs.on_engine(engine) if engine else self.tabs
        scenario = imported.applied_to(tabs.current)
        if imported.num_ctx and scenario.engine.name == "ollama":
            scenario = scenario.with_engine(num_ctx=imported.num_ctx)
        self.apply(tabs.with_model_file(scenario))

    def select_quant(self, quant: str) -> None:
        self.apply(self.tabs.with_quant(quant))

    def select_machine(self, machine: Machine, guesses: Mapping[str, str] | None = None) -> None:
        self.apply(self.tabs.with_machine(machine, guesses or {}))

    def select_gpus(self, gpus: Sequence[Gpu]) -> None:
        """A unified chip comes with the RAM size, of those sold, that is nearest the present one."""
        ram_gib = self.scenario.machine.ram_gib
        sizes = gpus[0].unified_sizes_gib if gpus else ()
        nearest = min(sizes, key=lambda size: abs(size - ram_gib), default=ram_gib)
        self.replace(self.scenario.with_machine(gpus=tuple(gpus), ram_gib=nearest))

    def select_engine(self, name: str) -> None:
        self.apply(self.tabs.on_engine(name))

    def undo(self) -> None:
        self._travel(self._past, self._future)

    def redo(self) -> None:
        self._travel(self._future, self._past)

    def apply(self, tabs: Tabs, gesture: object = None) -> None:
        if (tabs.current, tabs.origin, tabs.guesses) == (self.scenario, self.tabs.origin, self.tabs.guesses):
            self.tabs = tabs  # Nothing shows, so there is nothing to undo.
            return
        answer = estimate(tabs.current)  # First, so that a failure leaves the history alone.
        if gesture is None or gesture != self._gesture:
            self._past.append(self.tabs)
        self._future.clear()
        self._show(tabs, answer, gesture)

    def _travel(self, source: deque[Tabs], other: deque[Tabs]) -> None:
        if source:
            other.append(self.tabs)
            tabs = source.pop()
            self._show(tabs, estimate(tabs.current), None)

    def _show(self, tabs: Tabs, answer: Estimate, gesture: object) -> None:
        self.tabs, self.estimate, self._gesture = tabs, answer, gesture
        self.changed.emit(answer)
