"""A sortable table whose rows arrive a few at a time."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from memsim.advice.export import Cell
from memsim_qt.answers.jobs.parcels import Row
from memsim_qt.theme import font
from memsim_qt.views.summary import PILL_COLOURS
from memsim_qt.widgets import LEFT, RIGHT, tooltip

LONG_TEXT = 20  # Characters that may not fit in a cell.


class Column(NamedTuple):
    title: str
    width: int  # 0 takes what is left.
    meaning: str = ""
    unit: str | None = None  # Of its figures when they are saved; None if it holds words.

    @property
    def alignment(self) -> Qt.AlignmentFlag:
        return (LEFT if self.unit is None else RIGHT) | Qt.AlignmentFlag.AlignVCenter


class Item(QTreeWidgetItem):
    def __init__(self, row: Row, columns: Sequence[Column]) -> None:
        super().__init__()
        self.display(row)
        for index, (cell, column) in enumerate(zip(row.cells, columns, strict=True)):
            self.setTextAlignment(index, column.alignment)
            if cell.verdict:
                self.setData(index, Qt.ItemDataRole.DecorationRole, QColor(PILL_COLOURS[cell.verdict]))

    def display(self, row: Row) -> None:
        self.row = row
        for index, cell in enumerate(row.cells):
            self.setText(index, cell.text)
            self.setToolTip(index, tooltip(cell.text) if len(cell.text) > LONG_TEXT else "")

    def order(self, column: int) -> tuple[float, str]:
        value = self.row.cells[column].value
        return (0, value.casefold()) if isinstance(value, str) else (float("inf") if value is None else value, "")

    def __lt__(self, other: QTreeWidgetItem) -> bool:
        assert isinstance(other, Item)
        column = self.treeWidget().sortColumn()
        return self.order(column) < other.order(column)


class Table(QTreeWidget):
    """Rows keep the order in which they were found, until a heading is clicked or the left or right key pressed."""

    opened = Signal(object)  # A row, by a double click or Enter.

    def __init__(self, name: str, columns: Sequence[Column]) -> None:
        super().__init__()
        self._columns = columns
        self.setAccessibleName(name)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setAllColumnsShowFocus(True)
        self.setIconSize(QSize(9, 9))
        self.setHeaderLabels([column.title for column in columns])
        header = self.header()
        header.setFont(font(11, bold=True))
        header.setStretchLastSection(False)
        header.setSectionsMovable(False)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        for index, column in enumerate(columns):
            self.headerItem().setTextAlignment(index, column.alignment)
            self.headerItem().setToolTip(index, tooltip(column.meaning))
            header.resizeSection(index, column.width)
            if not column.width:
                header.setSectionResizeMode(index, QHeaderView.ResizeMode.Stretch)
        self.setSortingEnabled(True)
        header.setSortIndicatorShown(False)  # It would take room from every heading.
        header.sortIndicatorChanged.connect(self._mark_order)
        self.itemDoubleClicked.connect(self.open_current)

    @property
    def lines(self) -> list[Item]:
        return [item for item in map(self.topLevelItem, range(self.topLevelItemCount())) if isinstance(item, Item)]

    def add(self, row: Row) -> Item:
        self.addTopLevelItem(item := Item(row, self._columns))
        return item

    def open_current(self) -> None:
        if isinstance(item := self.currentItem(), Item):
            self.opened.emit(item.row)

    def figures(self) -> list[Sequence[Cell]]:
        """The headings and the rows in their present order, with numbers as numbers."""
        headings = [column.title + (f" ({column.unit})" if column.unit else "") for column in self._columns]
        return [headings, *([cell.value for cell in item.row.cells] for item in self.lines)]

    def _mark_order(self, sorted_by: int, order: Qt.SortOrder) -> None:
        arrow = "↑ " if order == Qt.SortOrder.AscendingOrder else "↓ "
        self.setHeaderLabels([arrow * (index == sorted_by) + each.title for index, each in enumerate(self._columns)])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.open_current()
        elif step := {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key())):
            column = (self.header().sortIndicatorSection() + step) % len(self._columns)
            order = Qt.SortOrder.AscendingOrder if self._columns[column].unit is None else Qt.SortOrder.DescendingOrder
            self.sortByColumn(column, order)
        else:
            super().keyPressEvent(event)
