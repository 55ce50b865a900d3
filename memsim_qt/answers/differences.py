"""The table of compared scenarios: a column for each, with the rows that differ marked."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHBoxLayout, QHeaderView, QTableWidget, QTableWidgetItem, QVBoxLayout, QWidget

from memsim.advice.compare import ComparedRow, compare
from memsim.estimate import Estimate
from memsim_qt.answers.pins import LETTERS, NOW
from memsim_qt.plots.overlay import Sample
from memsim_qt.theme import current_theme, font
from memsim_qt.widgets import LEFT, Label, Link, tooltip

LABEL_WIDTH = 140
ROW_HEIGHT = 19
SECTION_GAP = 9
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
        links.setSpacing(10)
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
        self.rows = QTableWidget()
        self.rows.setAccessibleName("Compared scenarios")
        self.rows.horizontalHeader().hide()
        self.rows.verticalHeader().hide()
        self.rows.verticalHeader().setMinimumSectionSize(ROW_HEIGHT)
        self.rows.setShowGrid(False)
        self.rows.setWordWrap(False)
        self.rows.setTabKeyNavigation(False)
        self.rows.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.rows.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.rows.setStyleSheet("QTableView::item { background: none; }")
        headings = QHBoxLayout()
        headings.setContentsMargins(LABEL_WIDTH, 0, 0, 0)
        headings.setSpacing(0)
        for name, heading in self._headings.items():
            heading.toggle.clicked.connect(partial(self.toggled.emit, name))
            heading.open.clicked.connect(partial(self.opened.emit, name))
            headings.addWidget(heading, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addLayout(headings)
        column.addWidget(self.rows)

    def display(self, shown: Mapping[str, Estimate], current: str) -> None:
        for name, heading in self._headings.items():
            heading.setVisible(name in shown)
            heading.open.setVisible(name != current)
        rows = compare(list(shown.values()))
        self.rows.setRowCount(0)
        self.rows.clearSpans()
        self.rows.setColumnCount(len(shown) + 1)
        header = self.rows.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        header.resizeSection(0, LABEL_WIDTH)
        for section in SECTIONS:
            for index, row in enumerate(row for row in rows if row.section == section):
                self._add(row, opens_section=index == 0, quiet=len(shown) > 1 and not row.differs)

    def _add(self, row: ComparedRow, opens_section: bool, quiet: bool) -> None:
        """What all the scenarios share is written once, across them."""
        theme, number = current_theme(), self.rows.rowCount()
        self.rows.insertRow(number)
        self.rows.setRowHeight(number, ROW_HEIGHT + SECTION_GAP * opens_section)
        cells = [cell + " ✓" * (index in row.best) for index, cell in enumerate(row.cells)]
        if quiet and row.section == "Scenario":
            self.rows.setSpan(number, 1, 1, len(cells))
        for column, text in enumerate(("≠ " * row.differs + row.label, *cells)):
            item = QTableWidgetItem(text)
            item.setToolTip(tooltip(text))
            item.setTextAlignment(LEFT | Qt.AlignmentFlag.AlignBottom)
            item.setFont(font(bold=row.differs and column > 0))
            item.setForeground(QColor(theme.muted if quiet else theme.text))
            self.rows.setItem(number, column, item)
