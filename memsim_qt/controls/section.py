"""A titled group of controls in the side panel."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from memsim.errors import InputError
from memsim.estimate import Estimate
from memsim.scenario.settings import Settings
from memsim_qt.controls.choice import Choice, Option
from memsim_qt.controls.control import Control, without_unit
from memsim_qt.document import Document
from memsim_qt.widgets import ActionLink, Label, Link, tooltip

LABEL_WIDTH = 90
ROW_GAP = 4


def column_in(widget: QWidget) -> QVBoxLayout:
    column = QVBoxLayout(widget)
    column.setContentsMargins(0, 0, 0, 0)
    column.setSpacing(ROW_GAP)
    return column


def labelled(text: str, field: QWidget) -> QHBoxLayout:
    label = Label(text, tone="muted")
    label.setFixedWidth(LABEL_WIDTH)
    label.setToolTip(field.toolTip())
    row = QHBoxLayout()
    row.setSpacing(4)
    row.addWidget(label)
    row.addWidget(field, 7)
    return row


class Section(QWidget):
    """A heading, rows, and under them the message for an edit that was refused."""

    grew = Signal()  # It has built more controls.

    def __init__(self, title: str, document: Document) -> None:
        super().__init__()
        self.document = document
        self.heading = QHBoxLayout()
        self.heading.setSpacing(10)
        self.heading.addWidget(Label(title, 13, bold=True), 1)
        self.rows = QVBoxLayout()
        self.error = Label(tone="danger", wrap=True)
        self.error.setAccessibleName(f"{title} error")
        column = column_in(self)
        column.addLayout(self.heading)
        column.addSpacing(1)
        column.addLayout(self.rows)
        column.addWidget(self.error)
        self.error.hide()

    def offer(self, actions: Sequence[QAction]) -> None:
        for index, action in enumerate(actions, start=1):
            self.heading.insertWidget(index, ActionLink(action))

    def attempt(self, edit: Callable[..., None], *arguments: object) -> None:
        try:
            edit(*arguments)
        except InputError as error:
            self.error.setText(str(error))
            self.error.show()
        else:
            self.error.hide()

    def display(self, now: Estimate) -> None:
        self.error.hide()


class SettingsSection(Section):
    """The controls of one part of the scenario: its machine, its engine or its workload."""

    def __init__(self, title: str, document: Document, part: str, controls: Sequence[Control]) -> None:
        super().__init__(title, document)
        self._part = part
        self._choices: list[tuple[Control, Choice]] = []
        self._unbuilt = [control for control in controls if control.advanced]
        self._add([control for control in controls if not control.advanced], self.rows)
        self._advanced = QWidget()
        self._advanced_rows = column_in(self._advanced)
        self.rows.addWidget(self._advanced)
        self._advanced.hide()
        self._fold = Link("")
        self._fold.setAccessibleName(f"Advanced {title} settings")
        self._fold.setCheckable(True)
        self._fold.toggled.connect(self._unfold)
        self.heading.addWidget(self._fold)
        self._folded_fields = [control.field for control in self._unbuilt]

    @property
    def _settings(self) -> Settings:
        settings: Settings = getattr(self.document.scenario, self._part)
        return settings

    def _add(self, controls: Sequence[Control], column: QVBoxLayout) -> None:
        row = QHBoxLayout()
        for control in controls:
            choice = Choice(control.label, partial(self._options, control), control.typed)
            choice.setObjectName(control.field)
            choice.setToolTip(tooltip(control.description(type(self._settings))))
            choice.chosen.connect(partial(self.attempt, self._set, control))
            choice.typed.connect(partial(self._enter, control))
            choice.escaped.connect(self.error.hide)
            self._choices.append((control, choice))
            if control.beside:
                row.addWidget(choice, 8 if control.typed else 7)
            else:
                row = labelled(control.label, choice)
                column.addLayout(row)

    def _options(self, control: Control) -> list[Option]:
        return control.options(self._settings, self.document.estimate)

    def _enter(self, control: Control, text: str) -> None:
        value = without_unit(text)
        unset = value.lower() == control.unset
        self.attempt(self._set, control, None if unset else value)

    def _set(self, control: Control, value: object) -> None:
        try:
            self.document.edit(self._part, control.field, value)
        except InputError as error:  # It names the field as a file does.
            raise InputError(re.sub(rf"^{control.field}[\w.]*:", f"{control.label}:", str(error))) from None

    def unfold_for_good(self) -> None:
        self._fold.setChecked(True)
        self._fold.hide()

    def _unfold(self, unfolded: bool) -> None:
        self._add(self._unbuilt, self._advanced_rows)
        self._unbuilt = []
        self.grew.emit()
        self._advanced.setVisible(unfolded)
        self.display(self.document.estimate)

    def display(self, now: Estimate) -> None:
        super().display(now)
        settings = self._settings
        for control, choice in self._choices:
            choice.display(control.current(settings, now))
            choice.setEnabled(control.enabled(now))
            choice.mark(self.document.tabs.guesses.get(control.field, ""))
        # A setting that is folded away must not act unseen.
        fields = type(settings).model_fields
        changed = sum(getattr(settings, field) != fields[field].default for field in self._folded_fields)
        folded = f"Advanced ({changed}) ›" if changed else "Advanced ›"
        self._fold.setText("Hide advanced" if self._fold.isChecked() else folded)
