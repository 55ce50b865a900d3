"""One engine's answer, read from top to bottom."""

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from memsim.estimate import Estimate
from memsim_qt.document import Document
from memsim_qt.plots.card import PlotCard
from memsim_qt.views.askable import Question
from memsim_qt.views.command import CommandCard
from memsim_qt.views.help import HelpCard
from memsim_qt.views.memory import MemoryCard
from memsim_qt.views.summary import SummaryCard

GAP = 8


class Page(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.summary = SummaryCard()
        self.memory = MemoryCard()
        self.plots = PlotCard(document)
        self.help = HelpCard(document)
        self.command = CommandCard()
        self.summary.figures.asked.connect(self._answer)
        self.memory.stack.asked.connect(self._answer)
        middle = QHBoxLayout()
        middle.addWidget(self.plots, 3)
        middle.addWidget(self.help, 2)
        self.cards = QWidget()
        column = QVBoxLayout(self.cards)
        column.setContentsMargins(0, GAP, 0, 0)
        column.setSpacing(GAP)
        column.addWidget(self.summary)
        column.addWidget(self.memory)
        column.addLayout(middle, 1)
        self.area = QScrollArea(widgetResizable=True)
        self.area.setFrameShape(QFrame.Shape.NoFrame)
        self.area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.area.setWidget(self.cards)
        whole = QVBoxLayout(self)
        whole.setContentsMargins(0, 0, 0, 0)
        whole.setSpacing(GAP)
        whole.addWidget(self.area, 1)
        whole.addWidget(self.command)  # In view, however low the window is.

    def display(self, now: Estimate) -> None:
        for card in (self.summary, self.memory, self.plots, self.help, self.command):
            card.display(now)

    def _answer(self, question: Question, spot: QRect) -> None:
        from memsim_qt.views.working import WorkingPopup  # Not needed for the first frame.

        popup, window = WorkingPopup(self, question, question.working(self._document.estimate)), self.window()
        self._document.changed.connect(popup.close)
        popup.open_at(spot, QRect(window.mapToGlobal(QPoint()), window.size()))
