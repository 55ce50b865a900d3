"""The shaded, named stretches of a curve: where requests queue, layers leave the GPU, or nothing loads."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter

from memsim.advice.points import Regime
from memsim_qt.plots.trace import PixelItem
from memsim_qt.theme import current_theme, font, translucent
from memsim_qt.widgets import text_width


class Zones(PixelItem):
    def __init__(self) -> None:
        super().__init__()
        self.zones: list[tuple[Regime, float, float]] = []
        self._named_below: list[bool] = []

    def display(self, regimes: Sequence[tuple[float, Regime | None]], high: Sequence[bool]) -> None:
        """A zone reaches halfway to the points on either side of it. Its name goes below where the lines are high."""
        xs = [x for x, _ in regimes]
        edges = [xs[0], *((left + right) / 2 for left, right in pairwise(xs)), xs[-1]]
        # The best that the model does anywhere needs no shading: the pill has said so.
        present = {regime for _, regime in regimes}
        best = next((each for each in (None, Regime.EXPERTS, Regime.OFFLOAD) if each in present), None)
        self.zones, self._named_below, first = [], [], 0
        for regime, run in groupby(regime for _, regime in regimes):
            last = first + len(list(run))
            if regime and regime is not best:
                self.zones.append((regime, edges[first], edges[last]))
                self._named_below.append(all(high[first:last]))
            first = last
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        theme, bounds, to_pixels = current_theme(), self.boundingRect(), painter.transform()
        colours = {Regime.WONT_LOAD: theme.danger, Regime.SSD_SPILL: theme.spill, Regime.CUT: theme.muted}
        colours |= {Regime.EXPERTS: theme.second, Regime.CACHE_FULL: theme.muted}
        painter.resetTransform()
        for (regime, left, right), below in zip(self.zones, self._named_below, strict=True):
            colour = colours.get(regime, theme.caution)
            box = to_pixels.mapRect(QRectF(left, bounds.top(), right - left, bounds.height()))
            painter.fillRect(box, translucent(colour, 0.09))
            if regime is Regime.WONT_LOAD:
                painter.fillRect(box, QBrush(translucent(colour, 0.22), Qt.BrushStyle.BDiagPattern))
            room = box.adjusted(6, 3, -2, -3)
            if all(text_width(word, font(11)) <= room.width() for word in regime.split()):
                edge = Qt.AlignmentFlag.AlignBottom if below else Qt.AlignmentFlag.AlignTop
                painter.setFont(font(11))
                painter.setPen(QColor(colour))
                painter.drawText(room, edge | Qt.TextFlag.TextWordWrap, regime)
