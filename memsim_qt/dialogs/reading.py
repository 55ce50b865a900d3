"""What came of a pasted command, log or benchmark."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea, QVBoxLayout, QWidget

from memsim.estimate import Estimate
from memsim.sources.reading import Figure, Reading
from memsim_qt.dialogs.changes import changes
from memsim_qt.dialogs.dialog import Dialog
from memsim_qt.document import Document
from memsim_qt.widgets import RIGHT, Label

WIDTH = 640
TALLEST = 460
MOST_LINES = 200  # Of one list.


class ReadingDialog(Dialog):
    def __init__(self, parent: QWidget, reading: Reading, before: Estimate, document: Document) -> None:
        now = document.estimate
        super().__init__(parent, f"Read as: {reading.kind}", f"{now.placement.verdict}. {now.placement.reason}", WIDTH)
        content = QWidget()
        content.setObjectName("sections")
        self._sections = QVBoxLayout(content)
        self._sections.setContentsMargins(0, 0, 8, 0)
        self._sections.setSpacing(4)
        if reading.comparison:
            self._compare(reading.comparison)
        self._list("Likely causes", reading.causes)
        if changed := changes(before, now):
            self._table(("What was set", "Before", "Now"), changed[:MOST_LINES], tones=("", "muted", ""))
        else:
            self._list("What was set", ["Nothing: the scenario already matches."])
        self._list("Not modelled, so left out of the estimate", ["   ".join(reading.unmodelled)[:4000]], "caution")
        self._list("Notes", reading.notes)
        self._sections.addStretch()

        area = QScrollArea(widgetResizable=True)
        area.setAccessibleName("What was read")
        area.setFrameShape(QFrame.Shape.NoFrame)
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        area.setWidget(content)
        self.body.addWidget(area)
        content.ensurePolished()
        area.setFixedHeight(min(TALLEST, self._sections.totalHeightForWidth(WIDTH - 50)))
        if now.scenario != before.scenario:
            self.add_button("Undo", document.undo, aside=True)
        self.add_button("Done", default=True).setFocus()

    def _compare(self, figures: Sequence[Figure]) -> None:
        rows = [
            (
                each.label[:1].upper() + each.label[1:],
                each.show(each.logged),
                each.show(each.estimated),
                _difference(each),
            )
            for each in figures[:MOST_LINES]
        ]
        grid = self._table(("Measured and predicted", "Measured", "MemSim", "Difference"), rows, figures=True)
        for row, figure in enumerate(figures[:MOST_LINES], start=1):
            if (item := grid.itemAtPosition(row, 3)) and (label := item.widget()):
                label.setProperty("tone", "second" if figure.agrees else "caution")

    def _table(
        self, headings: Sequence[str], rows: Sequence[Sequence[str]], tones: Sequence[str] = (), figures: bool = False
    ) -> QGridLayout:
        grid = QGridLayout()
        grid.setHorizontalSpacing(14)
        grid.setVerticalSpacing(5)
        for row, cells in enumerate([headings, *rows]):
            for column, cell in enumerate(cells):
                tone = (tones[column] if tones else "") if row else "muted" * bool(column)
                label = Label(cell, 12 if row or column else 13, bold=not (row or column), tone=tone, wrap=True)
                if figures and column:
                    label.setAlignment(RIGHT | Qt.AlignmentFlag.AlignVCenter)
                grid.addWidget(label, row, column)
                grid.setColumnStretch(column, 2 if figures and column else 4 if figures else 3)
        self._gap()
        self._sections.addLayout(grid)
        return grid

    def _list(self, heading: str, lines: Sequence[str], tone: str = "") -> None:
        if not any(lines):
            return
        self._gap()
        self._sections.addWidget(Label(heading, 13, bold=True))
        for line in lines[:MOST_LINES]:
            label = Label(line, tone=tone, wrap=True)
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self._sections.addWidget(label)

    def _gap(self) -> None:
        self._sections.addSpacing(10 if self._sections.count() else 2)


def _difference(figure: Figure) -> str:
    if figure.agrees:
        return "agrees"
    difference = figure.estimated - figure.logged
    return f"{figure.show(abs(difference))} {'over' if difference > 0 else 'under'}"
