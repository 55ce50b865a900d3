"""What the tools' windows share. They follow the scenario while they are open, and search only then."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPoint, QSize
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QDialog, QHBoxLayout, QVBoxLayout, QWidget

from memsim.advice.export import Cell
from memsim_qt.answers.saving import SaveDialog, as_csv
from memsim_qt.answers.search import Search
from memsim_qt.document import Document
from memsim_qt.widgets import Line, Link

SIZE = QSize(1040, 660)
CORNER = QPoint(8, 58)  # From the window's top right: the side panel and the tabs stay within reach.
TITLE_BAR = 28
STYLE = """
QTreeWidget, QTableWidget { background: palette(base); border: none; outline: none; }
QTreeWidget::item { padding: 0 7px; }
QHeaderView { background: palette(base); }
QHeaderView::section {
    color: palette(placeholder-text); background: palette(base); padding: 6px 9px 4px;
    border: none; border-bottom: 1px solid palette(mid);
}
"""


class Panel(QDialog):
    def __init__(self, window: QWidget, document: Document, title: str) -> None:
        super().__init__(window)
        self.document = document
        self.search = Search(self)
        self.setWindowTitle(title)
        self.setStyleSheet(STYLE)
        self.status = Line("Status")
        self.column = QVBoxLayout()
        self.column.setSpacing(8)
        self._footer = QHBoxLayout()
        self._footer.setSpacing(18)
        self._footer.addWidget(self.status, 1)
        outer = QVBoxLayout(self)
        outer.setContentsMargins(12, 10, 12, 6)
        outer.addLayout(self.column, 1)
        outer.addLayout(self._footer)
        self.resize(SIZE.boundedTo(window.size() - QSize(2 * CORNER.x(), CORNER.y() + TITLE_BAR)))
        self.move(window.mapToGlobal(QPoint(window.width() - self.width() - CORNER.x(), CORNER.y())))
        document.changed.connect(self.follow)

    def refresh(self) -> None:
        raise NotImplementedError

    def offer(self, text: str, run: Callable[[], object]) -> Link:
        """Adds a link to the foot."""
        self._footer.addWidget(link := Link(text))
        link.setAutoDefault(False)
        link.clicked.connect(run)
        return link

    def save(self, name: str, content: bytes) -> None:
        dialog = SaveDialog(self, name, content)
        dialog.reported.connect(self.status.display)
        dialog.open()

    def save_table(self, name: str, rows: Sequence[Sequence[Cell]]) -> None:
        self.save(f"{name}.csv", as_csv(rows))

    def follow(self) -> None:
        if self.isVisible():
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.search.cancel()
        super().hideEvent(event)
