"""What would help. Its size never depends on the advice, so nothing moves when that arrives."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAction, QHideEvent, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy

from memsim.advice.context import context_shares
from memsim.estimate import Estimate
from memsim_qt.answers.search import Search
from memsim_qt.document import Document
from memsim_qt.theme import font
from memsim_qt.views.suggestions import WAITING_ROWS, Longest, Suggestions
from memsim_qt.widgets import Card, Label, Link

if TYPE_CHECKING:
    from memsim_qt.answers.jobs.helping import Help
    from memsim_qt.answers.jobs.parcels import Parcel

SETTLE_MS = 60  # A drag asks nothing until it pauses.
FURTHER: dict[str | None, str] = {"shortlist": "Other models…", "size": "Fewest GPUs…"}


class HelpCard(Card):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.found: Help | None = None
        self._unasked = True
        self._settle = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._settle.timeout.connect(self._ask)
        self.search = Search(self)
        self.search.found.connect(self._show)
        self.search.ended.connect(self._end)
        more = Link("")
        more.setFont(font(11))
        more.setAccessibleName("More suggestions")
        self.suggestions = Suggestions(more)
        self.suggestions.chosen.connect(self._use)
        self.longest = Longest()
        self.longest.chosen.connect(self._use)
        self.further = Link("")
        self.further.setFont(font(11))
        self.further.clicked.connect(self._search_further)
        heading = QHBoxLayout()
        heading.setSpacing(12)
        heading.addWidget(title := Label("What would help", 13, bold=True), 1)
        heading.addWidget(self.further)
        heading.addWidget(more)
        title.setFixedHeight(22)
        self.column.setContentsMargins(15, 7, 14, 4)
        self.column.setSpacing(2)
        self.column.addLayout(heading)
        self.column.addWidget(self.suggestions, 1)
        self.column.addWidget(self.longest)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._forget()

    def display(self, now: Estimate) -> None:
        if self.found or self.suggestions.message.text() or self.search.running:
            self._forget()
        if self._settle.isActive():
            self._settle.start()

    def _forget(self) -> None:
        self.search.cancel()
        self.found, self._unasked = None, True
        self.suggestions.display([None] * WAITING_ROWS)
        self.longest.display(None)
        self.further.hide()
        self.update()

    def _ask(self) -> None:
        from memsim_qt.answers.jobs.helping import what_would_help  # The searches aren't needed for the first frame.
        from memsim_qt.answers.jobs.parcels import pack

        if self.isVisible():
            self._unasked = False
            self.search.start(what_would_help, pack(self._document.scenario))

    def _show(self, found: "Help") -> None:
        self.found = found
        self.suggestions.display(found.suggestions, found.otherwise)
        self.further.setText(FURTHER.get(found.next_search, ""))
        self.further.setVisible(found.next_search is not None)
        self.longest.display(found, divided=context_shares(self._document.scenario.engine) > 1)

    def _end(self, problem: str) -> None:
        if problem:
            self.suggestions.display((), problem)

    def _search_further(self) -> None:
        name = self.found and self.found.next_search
        if name and (tool := self.window().findChild(QAction, name)):
            tool.trigger()

    def _use(self, scenario: "Parcel") -> None:
        from memsim_qt.answers.jobs.parcels import unpack

        self._document.replace(unpack(scenario))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Only advice that can be seen is searched for, and only after the frame that makes room for it."""
        super().paintEvent(event)
        if self._unasked and not self._settle.isActive():
            self._settle.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._forget()
