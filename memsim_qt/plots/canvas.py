"""What the plots share: fixed axes with round ticks, in the window's colours."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from operator import itemgetter

import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QSizePolicy, QVBoxLayout, QWidget

from memsim_qt.theme import current_theme, font
from memsim_qt.widgets import Label

Ticks = Sequence[tuple[float, str]]
INVISIBLE = (0, 0, 0, 0)
MOST_Y_STEPS = 4


def round_step(least: float, steps: Sequence[float] = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)) -> float:
    """The smallest of `steps`, times a power of ten, that is at least `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(step * power for step in (*steps, 10, 20) if step * power >= least)


def rate_ticks(values: Sequence[float], steps: int | None = None) -> Ticks:
    """An axis that must share another's grid lines is given their number, and may get less round figures."""
    top = max(values)
    step = round_step(top / steps) if steps else round_step(top / MOST_Y_STEPS, (1, 2, 2.5, 5))
    return [
        (step * index, f"{step * index:,.8g}" if index else "0 tok/s")
        for index in range((steps or math.ceil(top / step)) + 1)
    ]


def time_ticks(milliseconds: Sequence[float]) -> Ticks:
    """For a logarithmic axis: the round times around these, each about ten times the last."""
    times = [(10.0**power, f"{10**power:g} ms") for power in range(-6, 3)]
    times += [(1e3, "1 s"), (1e4, "10 s"), (6e4, "1 min"), (6e5, "10 min")]
    times += [(3.6e6 * 10**power, f"{10**power:,} h") for power in range(20)]
    first, last = (bisect_right(times, end(milliseconds), key=itemgetter(0)) for end in (min, max))
    return [(math.log10(time), name) for time, name in times[max(0, first - 1) : last + 1]]


class Canvas(QWidget):
    upright_grid = False

    def __init__(self, name: str, headroom: int) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.view = pg.GraphicsLayoutWidget()
        self.view.setAccessibleName(name)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.setAntialiasing(True)
        self.view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.view.ci.setContentsMargins(0, headroom, 0, 0)
        self.view.ci.setSpacing(0)
        # A bare ViewBox: a PlotItem would build menus that nobody opens and nothing deletes.
        self.plot = self.view.addViewBox(0, 1, enableMenu=False, enableMouse=False)
        self.plot.disableAutoRange()
        self._axes = {}
        for side, cell in (("left", (0, 0)), ("right", (0, 2)), ("bottom", (1, 1))):
            axis = self._axes[side] = pg.AxisItem(side, pen=INVISIBLE, tickPen=INVISIBLE, linkView=self.plot)
            axis.setStyle(tickFont=font(11), tickLength=0, tickAlpha=0, tickTextOffset=6)
            axis.setStyle(hideOverlappingLabels=30)  # Pixels by which a label may pass the axis's end.
            self.view.addItem(axis, *cell)
        self._axes["left"].setWidth(56)
        self._axes["right"].setWidth(38)
        self._axes["bottom"].setHeight(22)
        self._grid = pg.PlotCurveItem(connect="pairs")
        self.plot.addItem(self._grid)
        self.message = Label(tone="muted")
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(0)
        self.column.addWidget(self.view, 1)
        self.column.addWidget(self.message, 1)

    def say(self, message: str) -> None:
        """Shows the message in place of the plot, or with none the plot."""
        self.message.setText(message)
        self.message.setVisible(bool(message))
        self.view.setVisible(not message)

    def set_axes(
        self, x_range: tuple[float, float], y_range: tuple[float, float], bottom: Ticks, left: Ticks, right: Ticks = ()
    ) -> None:
        theme = current_theme()
        self.view.setBackground(theme.card)
        self.plot.setRange(xRange=x_range, yRange=y_range, padding=0)
        for side, ticks in (("bottom", bottom), ("left", left), ("right", right)):
            self._axes[side].setTicks([list(ticks)])
            self._axes[side].setTextPen(theme.second if side == "right" else theme.muted)
        if self.upright_grid:
            ends = [(x, y) for x, _ in bottom for y in y_range]
        else:
            ends = [(x, y) for y, _ in left for x in x_range]
        self._grid.setData(*map(list, zip(*ends, strict=True)), connect="pairs", pen=pg.mkPen(theme.track))

    def to_data(self, position: QPointF) -> QPointF:
        """From this widget's pixels to the plot's coordinates."""
        point: QPointF = self.plot.mapSceneToView(position)
        return point

    def to_pixels(self, x: float, y: float) -> QPointF:
        point: QPointF = self.plot.mapViewToScene(QPointF(x, y))
        return point
