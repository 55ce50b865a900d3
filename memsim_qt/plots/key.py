"""A plot's legend, which sits under it so that it never covers a line."""

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from memsim_qt.plots.charts import Chart, Timeline
from memsim_qt.theme import current_theme, font, translucent
from memsim_qt.views.bars import CONTEXT
from memsim_qt.widgets import Painted, draw_text, fill_rounded, text_width

BAND_OPACITY = 0.16
PHASES = ("waiting", "reading the prompt", "replying")


def line_pens() -> tuple[QPen, QPen]:
    """For a chart's main line and its second one."""
    theme = current_theme()
    return QPen(QColor(theme.accent), 2), QPen(QColor(theme.second), 1.6, Qt.PenStyle.DashLine)


def band_colour() -> QColor:
    return translucent(current_theme().accent, BAND_OPACITY)


def phase_looks() -> tuple[tuple[QColor, float], ...]:
    """The colour and the relative thickness of each of `PHASES`: they differ in shape as well as in colour."""
    theme = current_theme()
    return (QColor(theme.muted), 0.15), (QColor(CONTEXT.colour), 1), (QColor(theme.accent), 0.7)


class Key(Painted):
    def __init__(self) -> None:
        super().__init__("Plot legend")
        self._chart: Chart | Timeline = Timeline()
        self.setFixedHeight(16)

    def display(self, chart: Chart | Timeline) -> None:
        if chart is not self._chart:
            self._chart = chart
            self.setAccessibleDescription(", ".join(name for name, _ in self._entries()))
            self.update()

    def _entries(self) -> list[tuple[str, QPen | tuple[QColor, float]]]:
        if isinstance(chart := self._chart, Timeline):
            return list(zip(PHASES, phase_looks(), strict=True))
        main, second = line_pens()
        entries: list[tuple[str, QPen | tuple[QColor, float]]] = [(chart.main.name, main)]
        if chart.second:
            entries.append((chart.second.name + (" (right axis)" if chart.own_scale else ""), second))
        return [*entries, ("80% of runs", (band_colour(), 1))]

    def draw(self, painter: QPainter) -> None:
        left, middle = 56.0, self.height() / 2
        for name, look in self._entries():
            width = text_width(name, font(11))
            if left + 23 + width > self.width():
                return
            if isinstance(look, QPen):
                painter.setPen(look)
                painter.drawLine(QLineF(left, middle, left + 17, middle))
            else:
                colour, thickness = look
                fill_rounded(painter, QRectF(left, middle - 5 * thickness, 18, 10 * thickness), colour, 0)
            draw_text(painter, QRectF(left + 23, 0, width, self.height()), name, font(11), current_theme().muted)
            left += width + 38
