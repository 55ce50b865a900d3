"""One engine's answer, read from top to bottom."""

from PySide6.QtWidgets import QVBoxLayout, QWidget

from memsim.estimate import Estimate
from memsim_qt.document import Document
from memsim_qt.plots.card import PlotCard
from memsim_qt.views.command import CommandCard
from memsim_qt.views.memory import MemoryCard
from memsim_qt.views.summary import SummaryCard


class Page(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.summary = SummaryCard()
        self.memory = MemoryCard()
        self.plots = PlotCard(document)
        self.command = CommandCard()
        self._cards = (self.summary, self.memory, self.plots, self.command)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 8, 0, 0)
        column.setSpacing(8)
        for card in self._cards:
            column.addWidget(card, 1 if card is self.plots else 0)

    def display(self, now: Estimate) -> None:
        for card in self._cards:
            card.display(now)
