"""A line through points. pyqtgraph's own is half as thick on a screen at 200%, and in a saved picture."""

from collections.abc import Sequence
from itertools import groupby

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPen, QPolygonF


class PixelItem(pg.GraphicsObject):  # type: ignore[misc]
    """Covers the whole plot, and paints in the widget's pixels."""

    def viewRangeChanged(self) -> None:
        self.prepareGeometryChange()

    def boundingRect(self) -> QRectF:
        return QRectF(self.viewRect() or QRectF())


class Trace(PixelItem):
    def __init__(self) -> None:
        super().__init__()
        self._runs: list[QPolygonF] = []
        self._pen = QPen()

    def display(self, points: Sequence[tuple[float, float | None]], pen: QPen) -> None:
        """A point without a height leaves a gap."""
        runs = (run for _, run in groupby(points, key=lambda point: point[1] is None))
        self._runs = [QPolygonF([QPointF(x, y) for x, y in run if y is not None]) for run in runs]
        self._pen = pen
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        to_pixels = painter.worldTransform()
        painter.setWorldMatrixEnabled(False)
        painter.setPen(self._pen)
        for run in self._runs:
            painter.drawPolyline(to_pixels.map(run))
        painter.setWorldMatrixEnabled(True)
