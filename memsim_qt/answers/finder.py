"""A tool that asks a few things, answers in a sentence and lists what it found."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from memsim.advice.conclusions import Conclusion
from memsim.errors import InputError
from memsim.scenario import Scenario
from memsim_qt.answers.jobs.parcels import Row, unpack
from memsim_qt.answers.panel import Panel
from memsim_qt.answers.table import Column, Table
from memsim_qt.controls.choice import Choice, Option
from memsim_qt.dialogs.dialog import sentence
from memsim_qt.document import Document
from memsim_qt.widgets import Card, Label, tooltip

FIELD_WIDTH = 128
SEARCHING = "Searching…"


class Box(QWidget):
    """A label over a box."""

    def __init__(
        self, label: str, values: Callable[[], Iterable[Any]], show: Callable[[Any], str], read: Callable[[], Any]
    ) -> None:
        super().__init__()
        self._show, self._read = show, read
        self.label = Label(label, 11, tone="muted")
        self.choice = Choice(label, lambda: [Option(show(value), value) for value in values()], editable=True)
        self.choice.setObjectName(label)
        self.choice.setMinimumWidth(FIELD_WIDTH)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addWidget(self.label)
        column.addWidget(self.choice)

    def display(self) -> None:
        value = self._read()
        self.choice.display(Option(self._show(value), value))


class Finder(Panel):
    footnote = ""

    def __init__(self, window: QWidget, document: Document, title: str, columns: Sequence[Column]) -> None:
        super().__init__(window, document, title)
        self.question = document.scenario  # Opening a row leaves it alone, so that the list is there to come back to.
        self._fields: list[Box] = []
        self._form = QHBoxLayout()
        self._form.setSpacing(10)
        self._form.addStretch()
        self.subject = Label(tone="muted", wrap=True)
        self.problem = Label(tone="danger", wrap=True)
        self.answer = Label(pixels=17, bold=True, wrap=True)
        self.detail = Label(wrap=True)
        self.detail.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.detail.setMinimumHeight(2 * self.detail.fontMetrics().lineSpacing() + 4)  # It comes after the rows.
        self.table = Table(title, columns)
        asking, found = Card(), Card()
        asking.column.addWidget(self.subject)
        asking.column.addLayout(self._form)
        asking.column.addWidget(self.problem)
        for widget in (self.answer, self.detail, self.table):
            found.column.addWidget(widget)
        self.column.addWidget(asking)
        self.column.addWidget(found, 1)
        self._stop = self.offer("Stop", self._stop_search)
        self._open = self.offer("Open", self.table.open_current)
        self.offer("Save as CSV…", lambda: self.save_table(title.rstrip("?"), self.table.figures()))
        self.offer("Close", self.close)
        self.table.setFocus()
        self.table.opened.connect(self._open_row)
        self.table.itemSelectionChanged.connect(self._offer_opening)
        self.search.began.connect(self.clear)
        self.search.found.connect(self._take)
        self.search.ended.connect(self._end)

    def ask(self, field: Box, write: Callable[[Any], None], tip: str) -> None:
        """`write` gets a listed value or typed text, and may raise `InputError`."""

        def enter(value: Any) -> None:
            try:
                write(value)
            except InputError as error:
                self.problem.setText(f"{field.label.text()}: {re.sub(r'^[a-z_]+: ', '', str(error))}")
                self.problem.show()

        field.choice.setToolTip(tooltip(tip))
        field.choice.chosen.connect(enter)
        field.choice.typed.connect(enter)
        self._form.insertWidget(len(self._fields), field)
        self.setTabOrder(self._fields[-1].choice if self._fields else self.table, field.choice)
        self._fields.append(field)

    def edit(self, scenario: Scenario) -> None:
        """The fields that the side panel has too are one setting with it."""
        if scenario == self.document.scenario:
            self.follow()
        self.document.replace(scenario)

    def display_fields(self) -> None:
        self.problem.hide()
        for field in self._fields:
            field.display()

    def clear(self) -> None:
        self.table.clear()
        self.display_fields()
        self.say(SEARCHING, " ")
        self.status.display(SEARCHING)
        self._stop.show()
        self._offer_opening()

    def say(self, answer: str, detail: str) -> None:
        self.answer.setText(answer)
        self.detail.setText(detail)

    def add(self, found: Any) -> None:
        """Lists what the search has found."""
        raise NotImplementedError

    def _take(self, found: object) -> None:
        if isinstance(found, Conclusion):
            self.say(found.headline, " ".join(found.sentences))
            return
        self.add(found)
        if not self.table.selectedItems():
            self.table.setCurrentItem(self.table.lines[0])

    def _end(self, problem: str) -> None:
        self._stop.hide()
        self.status.display(f"Double-click a row to open it. Click a heading to sort. {self.footnote}")
        if problem:
            self.say("No answer", sentence(problem))

    def _stop_search(self) -> None:
        self.search.cancel()
        self._stop.hide()
        self.status.display("Stopped, so the list is not complete.")
        self.say("Stopped", " ")

    def _offer_opening(self) -> None:
        self._open.setVisible(bool(self.table.selectedItems()))

    def _open_row(self, row: Row) -> None:
        question = self.question
        self.close()
        self.document.replace(unpack(row.scenario))
        self.question = question

    def follow(self) -> None:
        self.question = self.document.scenario
        super().follow()
