"""A chart: its lines, the band of likely values, the stretches where something gives way, and the marker."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import groupby

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QPainterPath, QPen, QPolygonF, QResizeEvent
from PySide6.QtWidgets import QGraphicsPathItem

from memsim.advice.curves import quarter_octaves
from memsim.advice.points import Point, Regime
from memsim.units import format_tokens
from memsim_qt.plots.canvas import Canvas, Ticks, rate_ticks, time_ticks
from memsim_qt.plots.charts import Chart, Series
from memsim_qt.plots.key import band_colour, line_pens
from memsim_qt.plots.marker import FLAG_HEIGHT, Marker
from memsim_qt.plots.trace import Trace
from memsim_qt.plots.zones import Zones


class CurvePlot(Canvas):
    moved = Signal(int)  # The user moved the marker to this value of the setting.

    def __init__(self) -> None:
        super().__init__("Speed plot", headroom=FLAG_HEIGHT + 7)
        self.chart: Chart
        self._points: Sequence[Point] = ()
        self._marked = 0
        self.zones = Zones()
        self._band = QGraphicsPathItem()
        self._band.setPen(QPen(Qt.PenStyle.NoPen))
        self.main, self.second = Trace(), Trace()
        for item in (self.zones, self._band, self.second, self.main):
            self.plot.addItem(item)
        self.marker = Marker(self)
        self.marker.dragged.connect(self._drag)
        self.marker.stepped.connect(self._step)

    def display(self, chart: Chart, points: Sequence[Point]) -> None:
        self.chart, self._points = chart, points
        loads = any(point.speed for point in points)
        self.say("" if loads else "Nothing to plot until it loads.")
        self.marker.setVisible(loads)
        self.setAccessibleDescription(chart.title)
        if not loads:
            return
        ranges = [bound for point in points if point.speed for bound in point.speed.ranges[chart.main.figure]]
        seconds = [value for point in points if chart.second and (value := chart.second.value(point))]
        left = (
            time_ticks(ranges + seconds) if chart.times else rate_ticks(ranges + ([] if chart.own_scale else seconds))
        )
        right = rate_ticks(seconds, len(left) - 1) if chart.own_scale else []
        scale = left[-1][0] / right[-1][0] if right else 1
        x_range = (self.x_of(points[0].x), self.x_of(points[-1].x))
        self.set_axes(x_range, (left[0][0], left[-1][0]), self._x_ticks(), left, [(y * scale, s) for y, s in right[1:]])
        main_pen, second_pen = line_pens()
        self._draw_line(self.main, chart.main, main_pen, 1)
        self._draw_line(self.second, chart.second, second_pen, scale)
        self._draw_band()
        middle = (left[0][0] + left[-1][0]) / 2
        lines = ((chart.main, 1), (chart.second or chart.main, scale))
        high = [all(self._y_of(y * by) > middle for line, by in lines if (y := line.value(at))) for at in points]
        self.zones.display([(self.x_of(point.x), point.regime) for point in points], high)
        self.marker.update()

    def mark(self, point: Point) -> None:
        chart, value = self.chart, self.chart.main.value(point)
        self._marked = point.x
        label = f"{chart.show_x(point.x)} · {chart.show_y(value) if value else Regime.WONT_LOAD}"
        self.marker.display(self.x_of(point.x), self._y_of(value) if value else None, label)

    def x_of(self, setting: int) -> float:
        return math.log2(setting) if self.chart.octaves else setting

    def _y_of(self, value: float) -> float:
        return math.log10(value) if self.chart.times else value

    def _x_ticks(self) -> Ticks:
        first, last = self._points[0].x, self._points[-1].x
        if self.chart.octaves:
            return [(power, format_tokens(2**power)) for power in range(25) if first <= 2**power <= last]
        step = last // next((parts for parts in (8, 6) if last % parts == 0), 4)
        return [(count, f"{count:,}") for count in sorted({first, *range(step, last + 1, step)})]

    def _draw_line(self, item: Trace, series: Series | None, pen: QPen, scale: float) -> None:
        values = [series.value(point) if series else None for point in self._points]
        heights = [self._y_of(value * scale) if value else None for value in values]
        item.display([(self.x_of(point.x), y) for point, y in zip(self._points, heights, strict=True)], pen)

    def _draw_band(self) -> None:
        path, figure = QPainterPath(), self.chart.main.figure
        for _, run in groupby(self._points, key=lambda point: point.speed is None):
            bounds = [(self.x_of(point.x), *point.speed.ranges[figure]) for point in run if point.speed]
            lows = [QPointF(x, self._y_of(low)) for x, low, _ in bounds]
            highs = [QPointF(x, self._y_of(high)) for x, _, high in bounds]
            path.addPolygon(QPolygonF(lows + highs[::-1]))
        self._band.setPath(path)
        self._band.setBrush(band_colour())

    def _stops(self) -> Sequence[int]:
        first, last = self._points[0].x, self._points[-1].x
        return quarter_octaves(first, last) if self.chart.octaves else range(first, last + 1)

    def _drag(self, x: float) -> None:
        if not self._points:  # A drag, or a held key, can outlast its curve.
            return
        stops = self._stops()
        if self.chart.octaves:
            self._move(min(stops, key=lambda stop: abs(self.x_of(stop) - x)))
        else:
            self._move(min(max(stops[0], round(x)), stops[-1]))

    def _step(self, count: int) -> None:
        if not self._points:
            return
        stops = self._stops()
        here = bisect_right(stops, self._marked) - 1 if count > 0 else bisect_left(stops, self._marked)
        self._move(stops[min(max(0, here + count), len(stops) - 1)])

    def _move(self, setting: int) -> None:
        if setting != self._marked:
            self.moved.emit(setting)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.marker.resize(event.size())
