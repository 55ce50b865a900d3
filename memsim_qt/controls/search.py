"""Picking from a long list by typing part of a name."""

import re
from collections.abc import Sequence

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from memsim_qt.controls.choice import STEP_KEYS, Option
from memsim_qt.theme import current_theme
from memsim_qt.widgets import RIGHT, Label


def matching(options: Sequence[Option], query: str) -> list[Option]:
    """The options with every word of the query in one of their names: exact names first, aliases last."""
    whole, words = _squeezed(query), [_squeezed(word) for word in query.split()]
    ranked = []
    for option in options:
        names = [_squeezed(name) for name in (option.label, *option.aliases)]
        found = [all(word in name for word in words) for name in names]
        if any(found):
            ranked.append((whole not in names, not names[0].startswith(whole), not found[0], option))
    return [option for *_, option in sorted(ranked, key=lambda each: each[:-1])]


def _squeezed(name: str) -> str:
    """Two numbers stay apart: "Qwen3 235B" has no 32 in it."""
    return re.sub(r"[\s_:-]", "", re.sub(r"(?<=\d)[\s_:-]+(?=\d)", "/", name.lower()))


class SearchPopup(QFrame):
    chosen = Signal(object)
    typed = Signal(str)  # Enter was pressed on a query that matches nothing.

    def __init__(self, anchor: QWidget, options: Sequence[Option], current: str = "") -> None:
        # Not the anchor's child: a style sheet ignores any frame inside a combo box.
        super().__init__(anchor.window(), Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMouseReplay)
        self._options, self._current = options, current
        self._shown: list[Option] = []
        self.query = QLineEdit(placeholderText="Search")
        self.query.setObjectName("search")
        self.query.setAccessibleName("Search")
        self.rows = QTreeWidget(columnCount=2)
        self.rows.setHeaderHidden(True)
        self.rows.setRootIsDecorated(False)
        self.rows.setUniformRowHeights(True)
        self.rows.setAccessibleName("Matches")
        self.rows.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.rows.header().setStretchLastSection(False)
        self.rows.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.rows.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self._nothing = Label("Nothing matches. Press Enter for the nearest names.", tone="muted")
        column = QVBoxLayout(self)
        column.setContentsMargins(6, 6, 6, 6)
        for widget in (self.query, self._nothing, self.rows):
            column.addWidget(widget)
        self.query.textChanged.connect(self._filter)
        self.query.returnPressed.connect(self._finish)
        self.rows.itemClicked.connect(self._finish)
        self._open_below(anchor)
        self._filter("")

    def _open_below(self, anchor: QWidget) -> None:
        self.resize(440, 380)
        corner, screen = anchor.mapToGlobal(QPoint(0, anchor.height() + 2)), anchor.screen().availableGeometry()
        self.move(min(corner.x(), screen.right() - self.width()), min(corner.y(), screen.bottom() - self.height()))
        self.show()
        self.query.setFocus()

    def _filter(self, query: str) -> None:
        self._shown = matching(self._options, query)
        self._nothing.setVisible(not self._shown)
        self.rows.clear()
        for option in self._shown:
            row = QTreeWidgetItem(self.rows, [option.label, option.detail])
            row.setForeground(1, QColor(current_theme().muted))
            row.setTextAlignment(1, RIGHT | Qt.AlignmentFlag.AlignVCenter)
            if option is self._shown[0] or (not query and option.label == self._current):
                self.rows.setCurrentItem(row)

    def _finish(self) -> None:
        self.close()
        if self._shown:
            self.chosen.emit(self._shown[self.rows.currentIndex().row()].value)
        else:
            self.typed.emit(self.query.text())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in STEP_KEYS:
            self.rows.keyPressEvent(event)
        else:
            super().keyPressEvent(event)
