"""One change that would help. The whole row is its button."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton

from memsim_qt.theme import current_theme, font
from memsim_qt.widgets import CENTRE, draw_text, fill_rounded, text_width, tooltip

if TYPE_CHECKING:
    from memsim_qt.answers.jobs.helping import Suggestion

LEAST_HEIGHT = 42
TWO_LINE_HEIGHT = 55
BUTTON_WIDTH = 52
PRICES = {"free": "free", "quality": "costs quality", "context": "costs context", "hardware": "needs hardware"}


class SuggestionButton(QAbstractButton):
    def __init__(self) -> None:
        super().__init__()
        self.suggestion: Suggestion | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Searching")

    def display(self, suggestion: "Suggestion | None") -> None:
        """Without one, grey strips keep its place."""
        if suggestion is not self.suggestion:
            self.suggestion = suggestion
            self.setDown(False)  # A press on the old one must not apply the new.
            lines = (f"{suggestion.effect} · {_price(suggestion)}", suggestion.how) if suggestion else ()
            self.setAccessibleName(suggestion.title if suggestion else "Searching")
            self.setAccessibleDescription("\n".join(lines).strip())
            self.setToolTip(tooltip(f"{suggestion.title}\n{self.accessibleDescription()}") if suggestion else "")
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = current_theme()
        with QPainter(self) as painter:
            painter.setPen(QColor(theme.track))
            painter.drawLine(QLineF(0, 0, self.width(), 0))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.suggestion:
                self._draw_words(painter, self.suggestion)
                self._draw_button(painter)
            else:
                for top, share in ((-12, 0.55), (4, 0.4)):
                    fill_rounded(painter, QRectF(0, self.height() / 2 + top, self.width() * share, 9), theme.track, 4)

    def _draw_words(self, painter: QPainter, suggestion: "Suggestion") -> None:
        """The price comes first, so that a long effect never pushes it out of sight."""
        theme, width, small = current_theme(), self.width() - BUTTON_WIDTH - 8, font(11)
        price = _price(suggestion)
        indent = text_width(price, font(11, bold=True))
        first, rest = f" · {suggestion.effect}", ""
        while self.height() >= TWO_LINE_HEIGHT and ", " in first and indent + text_width(first, small) > width:
            first, _, last = first.rpartition(", ")
            rest = f"{last}, {rest}".removesuffix(", ")
        top = (self.height() - (47 if rest else 33)) / 2
        ink = theme.second if price == PRICES["free"] else theme.caution
        draw_text(painter, QRectF(0, top, width, 18), suggestion.title, font(bold=True), theme.text)
        draw_text(painter, QRectF(0, top + 18, width, 15), price, font(11, bold=True), ink)
        draw_text(painter, QRectF(indent, top + 18, width - indent, 15), first, small, theme.muted)
        draw_text(painter, QRectF(0, top + 32, width, 15), rest, small, theme.muted)

    def _draw_button(self, painter: QPainter) -> None:
        theme, lit = current_theme(), self.underMouse() or self.hasFocus()
        box = QRectF(self.width() - BUTTON_WIDTH - 0.5, self.height() // 2 - 11.5, BUTTON_WIDTH, 24)
        painter.setPen(QPen(QColor(theme.accent), 1))
        painter.setBrush(QColor(theme.accent if lit else theme.card))
        painter.drawRoundedRect(box, 6, 6)
        draw_text(painter, box, "Apply", font(bold=True), theme.on_accent if lit else theme.accent, CENTRE)


def _price(suggestion: "Suggestion") -> str:
    return PRICES[suggestion.price]
