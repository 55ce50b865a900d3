"""The curves of compared scenarios. Each has a colour, a pattern and a letter of its own."""

import math
from collections.abc import Mapping

import pyqtgraph as pg
from PySide6.QtCore import QLineF
from PySide6.QtGui import QColor, QPainter, QPen

from memsim.advice.compare import format_rate
from memsim.units import format_tokens
from memsim_qt.answers.jobs.overlays import Points
from memsim_qt.answers.pins import LETTERS, NOW
from memsim_qt.plots.canvas import Canvas, rate_ticks
from memsim_qt.plots.trace import Trace
from memsim_qt.theme import current_theme, font
from memsim_qt.widgets import CENTRE, Label, Painted

DASHES = ((), (4, 2), (0.5, 2), (5, 2, 0.5, 2), (9, 3))
MOST_TICKS = 5


def pen_of(name: str) -> QPen:
    theme = current_theme()
    colours = (theme.accent, theme.caution, theme.second, "#c05a9e", theme.muted)
    pen = QPen(QColor(theme.text if name == NOW else colours[LETTERS.index(name)]), 3 if name == NOW else 2)
    if name != NOW and (dashes := DASHES[LETTERS.index(name)]):
        pen.setDashPattern(list(dashes))
    return pen


class Sample(Painted):
    """A stretch of one curve's line."""

    def __init__(self, name: str) -> None:
        super().__init__(f"The line of {name}")
        self._name = name

    def draw(self, painter: QPainter) -> None:
        painter.setPen(pen_of(self._name))
        painter.drawLine(QLineF(8, self.height() / 2, 40, self.height() / 2))


class OverlayPlot(Canvas):
    def __init__(self) -> None:
        super().__init__("Compared curves", headroom=14)
        self._lines = {name: (Trace(), pg.TextItem(anchor=(0, 1))) for name in (*LETTERS, NOW)}
        for line, letter in self._lines.values():
            letter.setFont(font(12, bold=True))
            self.plot.addItem(line)
            self.plot.addItem(letter)
        self._heading = Label(pixels=11, tone="muted")
        self.column.addWidget(self._heading, 0, CENTRE)

    def display(self, curves: Mapping[str, Points], x_heading: str) -> None:
        known = {name: [(x, y) for x, y in points if y] for name, points in curves.items()}
        everything = [point for points in known.values() for point in points]
        self.say("" if everything else "Nothing to plot until one of them loads." if curves else "Searching…")
        self._heading.setText(x_heading if everything else "")
        if not everything:
            return
        xs = [math.log2(x) for x, _ in everything]
        first, last = min(xs), max(*xs, min(xs) + 1)
        powers = range(math.ceil(first), math.floor(last) + 1, math.ceil((last - first + 1) / MOST_TICKS))
        left = rate_ticks([y for _, y in everything])
        self.set_axes((first, last), (0, left[-1][0]), [(power, format_tokens(2**power)) for power in powers], left)
        for name, (line, letter) in self._lines.items():
            line.display([(math.log2(x), y) for x, y in curves.get(name, ())], pen_of(name))
            letter.setText(name if known.get(name) else "", pen_of(name).color())
            if own := known.get(name):  # Each at another point, so that equal curves keep both letters.
                x, y = own[len(own) * list(curves).index(name) // (len(curves) + 1)]
                letter.setPos(math.log2(x), y)
        ends = (
            f"{name}: {format_rate(each[0][1])} to {format_rate(each[-1][1])}" for name, each in known.items() if each
        )
        self.setAccessibleDescription(". ".join(ends))
