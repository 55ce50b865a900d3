"""A row for each client or group of clients, with its requests waiting, being read and being answered."""

from collections.abc import Sequence

import pyqtgraph as pg

from memsim.speed.result import RequestSpan
from memsim.units import format_seconds, plural
from memsim_qt.plots.canvas import Canvas, round_step
from memsim_qt.plots.key import PHASES, phase_looks

MOST_ROW_LABELS = 6
TIME_STEPS = 9


class TimelinePlot(Canvas):
    upright_grid = True

    def __init__(self) -> None:
        super().__init__("Timeline of requests", headroom=6)
        self.spans: Sequence[RequestSpan] = ()
        self._phases = [pg.BarGraphItem(x0=[0], x1=[0], y=[0], height=0, pen=pg.mkPen(None)) for _ in PHASES]
        for item in self._phases:
            self.plot.addItem(item)
        self.plot.invertY()

    def display(self, spans: Sequence[RequestSpan], clients_a_row: int) -> None:
        self.spans = spans
        self.say("" if spans else "Nothing to plot until it loads.")
        if not spans:
            return
        clients, end = max(span.client for span in spans) + 1, max(span.finished for span in spans)
        noun = "client" if clients_a_row == 1 else "group"
        self.setAccessibleDescription(f"The first requests of {plural(clients, noun)} take {format_seconds(end)}")
        unit, name = (3600, "h") if end > 18_000 else (60, "min") if end > 600 else (1, "s")
        step = round_step(end / unit / TIME_STEPS, (1, 2, 5))
        times = [(index * step * unit, f"{index * step:g} {name}") for index in range(int(end / unit / step) + 1)]
        rows = [(client, f"{noun} {client + 1}") for client in range(0, clients, -(-clients // MOST_ROW_LABELS))]
        spare = max(0, 3 - clients) / 2  # One client's bar should not fill the plot.
        self.set_axes((0, end), (-0.5 - spare, clients - 0.5 + spare), times, rows)
        moments = [(span.sent, span.started, span.first_token, span.finished) for span in spans]
        for phase, (item, (brush, thickness)) in enumerate(zip(self._phases, phase_looks(), strict=True)):
            starts, ends = ([each[index] for each in moments] for index in (phase, phase + 1))
            item.setOpts(x0=starts, x1=ends, y=[span.client for span in spans], height=0.75 * thickness, brush=brush)
