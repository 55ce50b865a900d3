"""The combo box that every control is made of."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QEvent, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QPen,
    QWheelEvent,
)
from PySide6.QtWidgets import QComboBox, QSizePolicy, QStyle, QStyleOptionComboBox, QStylePainter

from memsim_qt.controls.rows import TwoColumns
from memsim_qt.theme import current_theme

STEP_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
LONGEST_VALUE = 40  # More than this on the clipboard is meant for the window.
TEXT_MARGINS = 30  # The padding, the frame and the arrow.


class Option(NamedTuple):
    label: str
    value: Any
    detail: str = ""  # Shown beside the label in a search.
    aliases: tuple[str, ...] = ()  # Matched by a search, never shown.


class Choice(QComboBox):
    """Lists its options only when they are wanted, so that an edit elsewhere costs one string."""

    chosen = Signal(object)  # The user picked an option: its value.
    typed = Signal(str)  # The user entered text of their own.
    escaped = Signal()

    def __init__(self, name: str, options: Callable[[], Sequence[Option]], editable: bool = False) -> None:
        super().__init__()
        self.options = options
        self._current = Option("", None)
        self._listed: Sequence[Option] = ()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setItemDelegate(TwoColumns(self))
        self.setMaxVisibleItems(18)
        self.setEditable(editable)
        self.addItem("")
        self.activated.connect(self._pick)
        if editor := self.lineEdit():
            self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            self.setCompleter(None)  # type: ignore[arg-type]
            editor.setAccessibleName(name)
            editor.setAcceptDrops(False)  # The window takes what is dropped.

    def display(self, current: Option) -> None:
        if self._listed or current.label != self.currentText():
            self._list([current.label], 0)
        self._current, self._listed = current, ()

    def mark(self, guess: str) -> None:
        """Outlines a value that detection guessed; `guess` says why, and "" takes the mark away."""
        if guess != self.accessibleDescription():
            self.setAccessibleDescription(guess)
            self.setProperty("guessed", bool(guess))
            self.style().polish(self)
            self.update()

    def list_options(self) -> None:
        options = list(self.options())
        values = [option.value for option in options]
        if self._current.value not in values:
            options.insert(0, self._current)
        row = values.index(self._current.value) if self._current.value in values else 0
        options[row] = self._current
        self._listed = options
        self._list([option.label for option in options], row)

    def _list(self, labels: list[str], row: int) -> None:
        if len(labels) == self.count() == 1:
            self.setItemText(0, labels[0])
        else:
            self.clear()
            self.addItems(labels)
        self.setCurrentIndex(row)
        if editor := self.lineEdit():
            editor.setText(labels[row])
            editor.setCursorPosition(0)

    def _pick(self, row: int) -> None:
        if self._listed:
            self.chosen.emit(self._listed[row].value)

    def _enter_text(self) -> None:
        text = self.currentText().strip()
        if text == self._current.label:
            return
        self.display(self._current)  # It stays if the text is refused.
        if not text:
            return
        if matches := [option for option in self.options() if option.label.lower() == text.lower()]:
            self.chosen.emit(matches[0].value)
        else:
            self.typed.emit(text)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and self._yields(event):
            return False
        return super().event(event)

    def _yields(self, keys: QKeyEvent) -> bool:
        """A text box claims these shortcuts even when it has no use for them."""
        standard = QKeySequence.StandardKey
        if keys.matches(standard.Save) and self.isEditable():
            self._enter_text()
        if keys.matches(standard.Paste):
            text = QGuiApplication.clipboard().text().strip()
            return len(text) > LONGEST_VALUE or not re.fullmatch(r"(\d|auto|all|(lp)?ddr|b\d).*", text, re.IGNORECASE)
        return self.currentText() == self._current.label and any(map(keys.matches, (standard.Undo, standard.Redo)))

    def showPopup(self) -> None:
        self.list_options()
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 16)
        super().showPopup()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        editor = self.lineEdit()
        if editor and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
            if event.key() == Qt.Key.Key_Escape:
                self.display(self._current)
                self.escaped.emit()
            self._enter_text()
            editor.selectAll()
            return
        if not editor or event.key() in STEP_KEYS:
            self.list_options()
        super().keyPressEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if (editor := self.lineEdit()) and event.reason() == Qt.FocusReason.MouseFocusReason:
            QTimer.singleShot(0, editor, editor.selectAll)  # After the click has placed the cursor.

    def focusOutEvent(self, event: QFocusEvent) -> None:
        if not self.isVisible():  # Its engine has gone, and the text is not meant for the next one.
            self.display(self._current)
        elif self.isEditable() and event.reason() != Qt.FocusReason.PopupFocusReason:
            self._enter_text()
        super().focusOutEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # The wheel scrolls the panel.

    def paintEvent(self, event: QPaintEvent) -> None:
        style = QStyleOptionComboBox()
        self.initStyleOption(style)
        room = self.width() - TEXT_MARGINS
        style.currentText = self.fontMetrics().elidedText(self.currentText(), Qt.TextElideMode.ElideRight, room)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, style)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, style)
            if self.isEnabled():
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(QColor(current_theme().muted), 1.4))
                tip = QPointF(self.width() - 12, self.height() / 2 + 2)
                painter.drawPolyline([tip + QPointF(-4, -4), tip, tip + QPointF(4, -4)])
