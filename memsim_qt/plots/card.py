"""The card that holds the plots, and decides when a curve must be swept again."""

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QStackedLayout

from memsim.advice.curves import Sweep
from memsim.advice.points import Point
from memsim.estimate import Estimate
from memsim.scenario import Scenario
from memsim.speed.timeline import clients_a_row, request_timeline
from memsim_qt.document import Document
from memsim_qt.plots.charts import POOL_CHARTS, SLOT_CHARTS, Chart, Timeline
from memsim_qt.plots.key import Key
from memsim_qt.plots.switch import Switch
from memsim_qt.widgets import Card, Label

if TYPE_CHECKING:
    from memsim_qt.plots.curve import CurvePlot
    from memsim_qt.plots.timeline import TimelinePlot

SLICE_S = 0.012  # How long a sweep may hold the window.
REDRAW_S = 0.1  # Between drawings of a curve that is not finished.


class PlotCard(Card):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._now, self._origin = document.estimate, document.tabs.origin
        self._charts = SLOT_CHARTS if document.scenario.gguf else POOL_CHARTS
        self._swept: tuple[Sweep, Scenario] | None = None
        self._unswept: Iterator[Point] = iter(())
        self.points: tuple[Point, ...] = ()
        self.curve: CurvePlot | None = None
        self.timeline: TimelinePlot | None = None
        self._painted = False
        self._redraw_at = 0.0
        self._drag = object()  # Its moves are one step to undo.
        # Plots are drawn from the event loop, once the verdict and the stack are on the screen.
        self.pending = QTimer(self, singleShot=True, interval=0)
        self.pending.timeout.connect(self._draw)
        self._title = Label(pixels=13, bold=True, wrap=True)
        self._key = Key()
        self._switch = Switch([chart.name for chart in self._charts])
        self._plots = QStackedLayout()
        heading = QHBoxLayout()
        heading.setSpacing(2)
        heading.addWidget(self._title, 1)
        heading.addWidget(self._switch)
        self._switch.switched.connect(self._draw_later)
        self.column.setContentsMargins(15, 7, 12, 4)
        self.column.setSpacing(2)
        self.column.addLayout(heading)
        self.column.addLayout(self._plots, 1)
        self.column.addStretch()
        self.column.addWidget(self._key)
        self.setMinimumHeight(165)
        self._draw_later()

    @property
    def chart(self) -> Chart | Timeline:
        return self._charts[self._switch.index]

    def display(self, now: Estimate) -> None:
        self._now = now
        if self._origin is not self._document.tabs.origin:  # Another scenario was opened.
            self._origin = self._document.tabs.origin
            self._switch.reset()
        if self.curve and isinstance(self.chart, Chart) and self._has_curve(self.chart.sweep):
            self.curve.mark(self.chart.sweep.here(now))
        else:
            self._draw_later()

    def _has_curve(self, sweep: Sweep) -> bool:
        on_curve = self._swept == (sweep, sweep.held(self._now.scenario))
        return on_curve and bool(self.points) and self.points[0].x <= sweep.read(self._now) <= self.points[-1].x

    def _draw_later(self) -> None:
        self._title.setText(self.chart.title_for(self._now))
        self._key.display(self.chart)
        if self._painted:
            self.pending.start()

    def _draw(self) -> None:
        if isinstance(chart := self.chart, Timeline):
            self._draw_timeline()
            return
        if self.curve is None:
            from memsim_qt.plots.curve import CurvePlot  # pyqtgraph takes longer to import than the window to open.

            self.curve = CurvePlot()
            self.curve.moved.connect(self._move)
            self.curve.marker.grabbed.connect(self._begin_drag)
            self._plots.addWidget(self.curve)
            self.setTabOrder(self._switch.last, self.curve.marker)
        if not self._has_curve(chart.sweep):
            self._swept = (chart.sweep, chart.sweep.held(self._now.scenario))
            self.points, self._unswept = (), chart.sweep.trace(self._now)
            self._redraw_at = 0.0
        self._sweep_a_slice()
        if self.pending.isActive() and time.perf_counter() < self._redraw_at:
            return
        self._redraw_at = time.perf_counter() + REDRAW_S
        self._plots.setCurrentWidget(self.curve)
        self.curve.display(chart, self.points)
        self.curve.mark(chart.sweep.here(self._now))
        self._key.setHidden(self.curve.view.isHidden())

    def _sweep_a_slice(self) -> None:
        deadline = time.perf_counter() + SLICE_S
        for point in self._unswept:
            self.points = tuple(sorted((*self.points, point), key=lambda each: each.x))
            if len(self.points) > 1 and time.perf_counter() > deadline:
                self.pending.start()
                return

    def _draw_timeline(self) -> None:
        if self.timeline is None:
            from memsim_qt.plots.timeline import TimelinePlot

            self.timeline = TimelinePlot()
            self._plots.addWidget(self.timeline)
        now = self._now
        self._plots.setCurrentWidget(self.timeline)
        if now.speed:
            run = now.scenario, now.placement
            self.timeline.display(request_timeline(*run), clients_a_row(*run))
        else:
            self.timeline.display((), 1)
        self._key.setVisible(bool(now.speed))

    def _begin_drag(self) -> None:
        self._drag = object()

    def _move(self, x: int) -> None:
        if self.curve and self.curve.chart is self.chart:  # Else another plot was chosen, and is not drawn yet.
            self._document.replace(self.curve.chart.sweep.write(self._document.scenario, x), self._drag)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._painted:
            self._painted = True
            self.pending.start()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self._painted:
            self.pending.start()  # pyqtgraph's items keep the colours that they were given.
