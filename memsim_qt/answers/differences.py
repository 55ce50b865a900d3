"""The table of compared scenarios: a column for each, with the rows that differ marked."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHBoxLayout, QHeaderView, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from memsim.advice.compare import ComparedRow, compare
from memsim.estimate import Estimate
from memsim_qt.answers.pins import LETTERS, NOW
from memsim_qt.plots.overlay import Sample
from memsim_qt.theme import current_theme, font
from memsim_qt.widgets import Label, Link, tooltip

LABEL_WIDTH = 140
SECTIONS = ("Result", "Scenario", "Settings", "Memory")


class Heading(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.toggle, self.open = Link("Pin" if name == NOW else "Unpin"), Link("Open")
        title, links = QHBoxLayout(), QHBoxLayout()
        title.addWidget(Label(name, 13, bold=True))
        title.addWidget(Sample(name), 1)
        for link in (self.toggle, self.open):
            link.setAccessibleName(f"{link.text()} {name}")
            link.setFont(font(11))
            link.setAutoDefault(False)
            links.addWidget(link)
        links.addStretch()
        column = QVBoxLayout(self)
        column.setContentsMargins(6, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(title)
        column.addLayout(links)


class Differences(QWidget):
    toggled = Signal(str)  # The user pinned or unpinned the column of this name.
    opened = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._headings = {name: Heading(name) for name in (*LETTERS, NOW)}
        self.rows = QTreeWidget()
        self.rows.setAccessibleName("Compared scenarios")
        self.rows.setHeaderHidden(True)
        self.rows.setRootIsDecorated(False)
        self.rows.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.rows.setStyleSheet("QTreeView::item { height: 22px; }")
        headings = QHBoxLayout()
        headings.setContentsMargins(LABEL_WIDTH, 0, 0, 0)
        headings.setSpacing(0)
        for name, heading in self._headings.items():
            heading.toggle.clicked.connect(partial(self.toggled.emit, name))
            heading.open.clicked.connect(partial(self.opened.emit, name))
            headings.addWidget(heading, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(headings)
        column.addWidget(self.rows)

    def display(self, shown: Mapping[str, Estimate], current: str) -> None:
        for name, heading in self._headings.items():
            heading.setVisible(name in shown)
            heading.open.setVisible(name != current)
        self.rows.clear()
        self.rows.setColumnCount(len(shown) + 1)
        header = self.rows.header()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        header.resizeSection(0, LABEL_WIDTH)
        rows = sorted(compare(list(shown.values())), key=lambda row: SECTIONS.index(row.section))
        self.rows.addTopLevelItems([_item(row) for row in rows])


def _item(row: ComparedRow) -> QTreeWidgetItem:
    theme = current_theme()
    cells = (cell + " ✓" * (index in row.best) for index, cell in enumerate(row.cells))
    texts = ["≠ " * row.differs + row.label, *cells]
    item = QTreeWidgetItem(texts)
    for column, text in enumerate(texts):
        item.setToolTip(column, tooltip(text))
        item.setFont(column, font(bold=row.differs and column > 0))
        item.setForeground(column, QColor(theme.text if row.differs else theme.muted))
    return item
