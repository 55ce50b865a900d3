"""What runs here?"""

from PySide6.QtWidgets import QWidget

from memsim.advice.compare import describe_gpus, describe_ram
from memsim.advice.context import with_context
from memsim.advice.shortlist import shortlist_context
from memsim.models.quants import find_quant
from memsim.scenario import Workload
from memsim.units import KIB, format_tokens, plural
from memsim_qt.answers.finder import Box, Finder
from memsim_qt.answers.jobs.parcels import Row, pack
from memsim_qt.answers.jobs.tables import models_that_run
from memsim_qt.answers.table import Column
from memsim_qt.answers.wishes import read_speed, show_speed
from memsim_qt.controls.control import without_unit
from memsim_qt.controls.engines import ENGINE_TITLES
from memsim_qt.document import Document

BEST_QUANT = "best that suits"
CONTEXTS = tuple(KIB << power for power in range(1, 9))
SPEEDS = (0, 5, 10, 15, 20, 30, 50, 100)
GGUF_QUANTS = ("Q8_0", "Q6_K", "Q5_K_M", "Q4_K_M", "IQ4_XS", "Q3_K_M", "Q2_K")
CHECKPOINT_QUANTS = ("FP16", "FP8", "INT8", "AWQ", "NVFP4")
COLUMNS = (
    Column("Model", 0),
    Column("Parameters", 142, "All of them, and for a mixture of experts those that one token uses", ""),
    Column("Quant", 86),
    Column("Size", 76, "Of the weights", "GiB"),
    Column("Verdict", 128),
    Column("Each request", 102, "At the workload's own lengths", "tok/s"),
    Column("Context full", 94, "The speed of each request late in a long chat", "tok/s"),
    Column("First token", 86, "", "ms"),
    Column("Longest", 78, "The longest context at which the verdict is no worse", "tokens"),
)


class Shortlist(Finder):
    footnote = "* Under four bits, which costs quality."

    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window, document, "What runs here?", COLUMNS)
        self._min_tok_s = 15.0
        self._quant: str | None = None
        context = Box("Context", lambda: CONTEXTS, _tokens, lambda: shortlist_context(self.question))
        self.ask(context, self._set_context, "Of each request")
        speed = Box("At least", lambda: SPEEDS, show_speed, lambda: self._min_tok_s)
        self.ask(speed, self._set_speed, "The speed of each request, even with its context full")
        quant = Box("Quant", self._quants, lambda quant: quant or BEST_QUANT, lambda: self._quant)
        self.ask(quant, self._set_quant, "One quant for every model, or for each the finest that is fast enough")

    def refresh(self) -> None:
        machine, workload = self.question.machine, self.question.workload
        computer = f"{describe_gpus(machine)}, {describe_ram(machine)}"
        engine = f"{ENGINE_TITLES[self.question.engine.name]} with its defaults"
        self.subject.setText(f"{computer} · {engine} · {plural(workload.concurrency, 'request')} at once")
        self.search.start(models_that_run, pack(self.question), self._min_tok_s, self._quant)

    def add(self, found: Row) -> None:
        self.table.add(found)

    def _quants(self) -> tuple[str | None, ...]:
        return (None, *(GGUF_QUANTS if self.question.gguf else CHECKPOINT_QUANTS))

    def _set_context(self, value: int | str) -> None:
        tokens = Workload.parse({"prompt_tokens": without_unit(str(value))}).prompt_tokens
        self.edit(with_context(self.question, tokens))

    def _set_speed(self, value: float | str) -> None:
        self._min_tok_s = read_speed(value)
        self.refresh()

    def _set_quant(self, quant: str | None) -> None:
        self._quant = quant and find_quant(quant)
        self.refresh()


def _tokens(count: int) -> str:
    return f"{format_tokens(count)} tokens"
