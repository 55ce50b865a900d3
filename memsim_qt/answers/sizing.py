"""Size a deployment."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from memsim.advice.sizing import Targets
from memsim.units import format_tokens
from memsim_qt.answers.finder import Box, Finder
from memsim_qt.answers.jobs.parcels import Cell, Row, pack
from memsim_qt.answers.jobs.tables import Plan, deployments
from memsim_qt.answers.table import Column, Item
from memsim_qt.answers.wishes import read_price, read_seconds, read_speed, show_price, show_seconds, show_speed
from memsim_qt.controls.control import without_unit
from memsim_qt.controls.engines import ENGINE_TITLES
from memsim_qt.document import Document

LENGTHS = (128, 256, 512, 1024, 2048, 4096, 8192, 16_384, 32_768)
WORKLOAD: tuple[tuple[str, str, Sequence[int], Callable[[int], str]], ...] = (
    ("Users", "concurrency", (10, 25, 50, 100, 200, 500, 1000, 5000), "{:,}".format),
    ("Prompt", "prompt_tokens", LENGTHS, lambda count: f"{format_tokens(count)} tokens"),
    ("Reply", "output_tokens", LENGTHS, lambda count: f"{format_tokens(count)} tokens"),
    ("Pause", "think_s", (0, 5, 10, 30, 60, 300), "{:g} s".format),
)
COLUMNS = (
    Column("GPU", 0),
    Column("Format", 132),
    Column("GPUs", 56, "The fewest that meet the targets, as predicted", ""),
    Column("Replicas", 112, "Replicas behind a load balancer, times the GPUs of each"),
    Column("With margin", 90, "The GPUs that meet the targets even at the slow end of the likely range", ""),
    Column("Each user", 84, "", "tok/s"),
    Column("First token", 86, "The mean, queueing included", "ms"),
    Column("Throughput", 96, "Of all the replicas", "tok/s"),
    Column("An hour", 70, "Pick a row to give its GPU a price", "cost"),
    Column("1M tokens", 80, "The cost of a million reply tokens, their prompts included", "cost"),
)


class Sizing(Finder):
    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window, document, "Size a deployment", COLUMNS)
        self._min_tok_s, self._max_ttft_s = 30.0, 1.0
        self._prices: dict[str, float] = {}  # By GPU: one type's price says nothing of another's.
        self._plans: list[tuple[Plan, Item]] = []
        for label, name, values, show in WORKLOAD:
            field = Box(label, partial(tuple, values), show, partial(self._workload, name))
            tip = type(self.question.workload).model_fields[name].description or ""
            self.ask(field, partial(self._set_workload, name), tip)
        speed = Box("Each user gets", lambda: (0, 10, 20, 30, 50, 100), show_speed, lambda: self._min_tok_s)
        self.ask(speed, self._set_speed, "The least speed of each request")
        wait = Box("First token within", lambda: (0, 0.5, 1, 2, 5, 10), show_seconds, lambda: self._max_ttft_s)
        self.ask(wait, self._set_wait, "The longest mean wait, queueing included")
        price = Box("Price of a GPU-hour", lambda: (0, 1, 2, 3, 4, 6), show_price, self._price)
        self.ask(price, self._set_price, "In any currency. It is the price of the GPU in the chosen row")
        self.table.itemSelectionChanged.connect(price.display)

    def refresh(self) -> None:
        scenario = self.question
        parts = (f"{scenario.model.name} {scenario.quant}", ENGINE_TITLES[scenario.engine.name], self._own_gpu)
        self.subject.setText(" · ".join(filter(None, parts)))
        self.search.start(deployments, pack(scenario), Targets(self._min_tok_s, self._max_ttft_s * 1000 or None))

    def clear(self) -> None:
        self._plans = []
        super().clear()

    def add(self, found: Plan) -> None:
        self._plans.append((found, self.table.add(self._priced(found))))

    @property
    def _own_gpu(self) -> str:
        return next((gpu.name for gpu in self.question.machine.gpus), "")

    @property
    def _chosen_gpu(self) -> str:
        return next((plan.gpu for plan, item in self._plans if item.isSelected()), self._own_gpu)

    def _priced(self, plan: Plan) -> Row:
        price = self._prices.get(plan.gpu, 0)
        costs = (price * plan.gpus, price * plan.cost_at_unit_price)
        cells = (Cell(show_price(cost), cost) if cost else Cell("", None) for cost in costs)
        return plan.row._replace(cells=(*plan.row.cells, *cells))

    def _workload(self, name: str) -> object:
        return getattr(self.question.workload, name)

    def _set_workload(self, name: str, value: float | str) -> None:
        wanted = read_seconds(value) if name == "think_s" else without_unit(str(value)).replace(",", "")
        self.edit(self.question.with_workload(**{name: wanted}))

    def _set_speed(self, value: float | str) -> None:
        self._min_tok_s = read_speed(value)
        self.refresh()

    def _set_wait(self, value: float | str) -> None:
        self._max_ttft_s = read_seconds(value)
        self.refresh()

    def _price(self) -> float:
        return self._prices.get(self._chosen_gpu, 0)

    def _set_price(self, value: float | str) -> None:
        self._prices[self._chosen_gpu] = read_price(value)
        for plan, item in self._plans:
            item.display(self._priced(plan))
        self.display_fields()
