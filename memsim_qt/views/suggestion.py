"""One change that would help. The whole row is its button."""

import re
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton

from memsim_qt.theme import current_theme, font
from memsim_qt.widgets import CENTRE, draw_text, fill_rounded, text_width, tooltip

if TYPE_CHECKING:
    from memsim_qt.answers.jobs.helping import Suggestion

BUTTON_WIDTH = 52
PADDING = 4
WAITING_HEIGHT = 42
PRICES = {"free": "free", "quality": "costs quality", "context": "costs context", "hardware": "needs hardware"}


class Words(NamedTuple):
    text: str
    left: float
    top: float
    face: QFont
    tone: str  # A field of the theme.


def lay_out(suggestion: "Suggestion", width: int, with_how: bool) -> tuple[list[Words], int]:
    """The row's words, wrapped so that none is lost, and the height that they need."""
    room, price = width - BUTTON_WIDTH - 8, PRICES[suggestion.price]
    placed, top = [], PADDING
    for line in _wrap(suggestion.title, font(bold=True), room):
        placed.append(Words(line, 0, top, font(bold=True), "text"))
        top += 17
    placed.append(Words(price, 0, top, font(11, bold=True), "second" if suggestion.price == "free" else "caution"))
    indent = text_width(f"{price} ", font(11, bold=True))
    lines = _wrap(f"· {suggestion.effect}", font(11), room, indent) + _wrap(suggestion.how * with_how, font(11), room)
    for index, line in enumerate(lines):
        placed.append(Words(line, 0 if index else indent, top, font(11), "muted"))
        top += 15
    return placed, top + PADDING + 1


def _wrap(text: str, face: QFont, room: float, indent: float = 0) -> list[str]:
    """Breaks after a comma where it can, so that a figure keeps its unit and a flag its value."""
    clauses = re.split(r"(?<=,) ", text) if text else []
    whole = ([each] if text_width(each, face) <= room - indent else each.split() for each in clauses)
    lines: list[str] = []
    for word in chain.from_iterable(whole):
        if lines and text_width(f"{lines[-1]} {word}", face) <= room - indent * (len(lines) == 1):
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


class SuggestionButton(QAbstractButton):
    def __init__(self) -> None:
        super().__init__()
        self.suggestion: Suggestion | None = None
        self._words: list[Words] = []
        self._needed = WAITING_HEIGHT
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def display(self, suggestion: "Suggestion | None", with_how: bool) -> None:
        """Without one, grey strips keep its place."""
        if suggestion is not self.suggestion:
            self.setDown(False)  # A press on the old one must not apply the new.
        self.suggestion = suggestion
        lines = (f"{PRICES[suggestion.price]} · {suggestion.effect}", suggestion.how) if suggestion else ()
        self._words, self._needed = lay_out(suggestion, self.width(), with_how) if suggestion else ([], 0)
        self.setAccessibleName(suggestion.title if suggestion else "Searching")
        self.setAccessibleDescription("\n".join(lines).strip())
        self.setToolTip(tooltip(suggestion.how) if suggestion else "")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = current_theme()
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.track))
            painter.drawLine(QLineF(0, 0, self.width(), 0))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for text, left, top, face, tone in self._words:
                box = QRectF(left, top + (self.height() - self._needed) // 2, self.width() - BUTTON_WIDTH - left, 17)
                draw_text(painter, box, text, face, getattr(theme, tone))
            if self.suggestion:
                self._draw_button(painter)
            else:
                for rise, share in ((12, 0.55), (-4, 0.4)):
                    fill_rounded(painter, QRectF(0, self.height() / 2 - rise, self.width() * share, 9), theme.track, 4)

    def _draw_button(self, painter: QPainter) -> None:
        theme, lit = current_theme(), self.underMouse() or self.hasFocus()
        box = QRectF(self.width() - BUTTON_WIDTH - 0.5, self.height() // 2 - 11.5, BUTTON_WIDTH, 24)
        painter.setPen(QPen(QColor(theme.accent), 1))
        painter.setBrush(QColor(theme.accent if lit else theme.card))
        painter.drawRoundedRect(box, 6, 6)
        draw_text(painter, box, "Apply", font(bold=True), theme.on_accent if lit else theme.accent, CENTRE)
