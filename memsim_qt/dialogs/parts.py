"""The widgets that dialogs are made of."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QHeaderView, QLineEdit, QPlainTextEdit, QProgressBar, QTreeWidget, QTreeWidgetItem

from memsim_qt.widgets import RIGHT, tooltip


def busy_bar(name: str) -> QProgressBar:
    bar = QProgressBar(minimum=0, maximum=0, textVisible=False)
    bar.setAccessibleName(name)
    bar.setFixedHeight(7)
    return bar


class Field(QLineEdit):
    def __init__(self, name: str, text: str = "", placeholder: str = "") -> None:
        super().__init__(text, placeholderText=placeholder)
        self.setAccessibleName(name)


class TextBox(QPlainTextEdit):
    def __init__(self, name: str) -> None:
        super().__init__(tabChangesFocus=True)
        face = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        face.setPixelSize(12)
        self.setFont(face)
        self.setAccessibleName(name)
        self.setMinimumHeight(240)


class Rows(QTreeWidget):
    """A table of plain text. The columns in `figures` are aligned right."""

    def __init__(self, name: str, headings: Sequence[str], figures: Sequence[int] = (), stretch: int = 0) -> None:
        super().__init__()
        self._figures = figures
        self.ensurePolished()  # Rows keep the height that they have when they are added.
        self.setAccessibleName(name)
        self.setHeaderLabels(headings)
        self._align(self.headerItem())
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.header().setStretchLastSection(False)
        self.header().setSectionsMovable(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(stretch, QHeaderView.ResizeMode.Stretch)

    @property
    def row(self) -> int:
        return self.currentIndex().row()

    def display(self, rows: Sequence[Sequence[str]], current: int = 0) -> None:
        self.clear()
        for cells in rows:
            item = QTreeWidgetItem(self, list(cells))
            self._align(item)
            for column, cell in enumerate(cells):
                item.setToolTip(column, tooltip(cell))
        self.setCurrentIndex(self.model().index(min(current, len(rows) - 1), 0))

    def _align(self, item: QTreeWidgetItem) -> None:
        for column in self._figures:
            item.setTextAlignment(column, RIGHT | Qt.AlignmentFlag.AlignVCenter)
