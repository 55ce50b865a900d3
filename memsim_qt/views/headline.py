"""The row of headline figures."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPen

from memsim_qt.theme import current_theme, font
from memsim_qt.views.askable import Askable, Question, Spot
from memsim_qt.views.figures import Figure
from memsim_qt.widgets import CENTRE, draw_text, text_width

COLUMN_SHARES = (1.0, 1.04, 1.04, 0.84, 1.28)


class Figures(Askable):
    def __init__(self) -> None:
        super().__init__("Headline figures")
        self.figures: tuple[Figure, ...] = ()
        self.setFixedHeight(61)

    def display(self, figures: tuple[Figure, ...]) -> None:
        self.figures = figures
        self.setAccessibleDescription(". ".join(f"{each.title} {each.value}, {each.detail}" for each in figures))
        self.update()

    def _columns(self) -> list[tuple[Figure, QRectF]]:
        columns, left = [], 0.0
        for figure, share in zip(self.figures, COLUMN_SHARES, strict=False):
            width = self.width() * share / sum(COLUMN_SHARES)
            columns.append((figure, QRectF(left, 0, width - 8, self.height())))
            left += width
        return columns

    def spots(self) -> list[Spot]:
        return [
            Spot(box, Question(figure.title, figure.value, f"{figure.detail}\n{figure.meaning}", figure.working))
            for figure, box in self._columns()
        ]

    def draw(self, painter: QPainter) -> None:
        theme, lit = current_theme(), self.lit()
        for figure, box in self._columns():
            left, width = box.left(), box.width()
            is_lit = lit is not None and lit.box == box
            large = font(21, bold=True)
            face = large if text_width(figure.value, large) <= width else font(16, bold=True)
            draw_text(painter, QRectF(left, 2, width, 16), figure.title, font(), theme.muted)
            draw_text(painter, QRectF(left, 18, width, 27), figure.value, face, theme.accent if is_lit else theme.text)
            draw_text(painter, QRectF(left, 45, width, 16), _fitting(figure.detail, width), font(11), theme.muted)
            _draw_query(painter, QRectF(left + text_width(figure.title, font()) + 6, 3.5, 13, 13), is_lit)


def _draw_query(painter: QPainter, box: QRectF, filled: bool) -> None:
    """The ringed question mark that says a figure can be clicked."""
    theme = current_theme()
    painter.setPen(QPen(QColor(theme.accent), 1))
    painter.setBrush(QColor(theme.accent if filled else theme.card))
    painter.drawEllipse(box)
    draw_text(painter, box, "?", font(10, bold=True), theme.on_accent if filled else theme.accent, CENTRE)


def _fitting(detail: str, width: float) -> str:
    """Drops whole parts from the end; the tooltip keeps them."""
    while " · " in detail and text_width(detail, font(11)) > width:
        detail = detail.rpartition(" · ")[0]
    return detail
