"""The table of compared scenarios: a column for each, with the rows that differ marked."""

from collections.abc import Mapping, Sequence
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
        self._look: object = None
        self._filled: dict[int, ComparedRow] = {}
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
        rows = sorted(compare(list(shown.values())), key=lambda row: SECTIONS.index(row.section))
        if (look := (current_theme(), len(shown), [row.label for row in rows])) != self._look:
            self._look, self._filled = look, {}
            self._shape(rows, len(shown))
        for number, row in enumerate(rows):
            if self._filled.get(number) != row:  # A drag changes only a few.
                self._filled[number] = row
                self._fill(number, row)

    def _shape(self, rows: Sequence[ComparedRow], scenarios: int) -> None:
        self.rows.clearSpans()
        self.rows.setRowCount(len(rows))
        self.rows.setColumnCount(scenarios + 1)
        header = self.rows.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        header.resizeSection(0, LABEL_WIDTH)
        for number, row in enumerate(rows):
            self.rows.setRowHeight(number, ROW_HEIGHT + SECTION_GAP * (row.section != rows[number - 1].section))

    def _fill(self, number: int, row: ComparedRow) -> None:
        """A part of the scenario that all of them share is written once, across them."""
        theme, quiet = current_theme(), len(row.cells) > 1 and not row.differs
        cells = [cell + " ✓" * (index in row.best) for index, cell in enumerate(row.cells)]
        if (span := len(cells) if quiet and row.section == "Scenario" else 1) != self.rows.columnSpan(number, 1):
            self.rows.setSpan(number, 1, 1, span)
        for column, text in enumerate(("≠ " * row.differs + row.label, *cells)):
            item = QTableWidgetItem(text)
            item.setToolTip(tooltip(text))
            item.setTextAlignment(LEFT | Qt.AlignmentFlag.AlignBottom)
            item.setFont(font(bold=row.differs and column > 0))
            item.setForeground(QColor(theme.muted if quiet else theme.text))
            self.rows.setItem(number, column, item)
