"""Compare: pinned scenarios beside the present one."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QHBoxLayout, QWidget

from memsim.advice.compare import compare
from memsim.advice.export import Cell, markdown_table
from memsim.estimate import Estimate
from memsim_qt.answers.differences import Differences
from memsim_qt.answers.jobs.overlays import OVERLAYS, Overlay, Points, curves
from memsim_qt.answers.jobs.parcels import pack
from memsim_qt.answers.panel import Panel
from memsim_qt.answers.pins import NOW, Pins
from memsim_qt.answers.saving import as_png
from memsim_qt.document import Document
from memsim_qt.plots.overlay import OverlayPlot
from memsim_qt.plots.switch import Switch
from memsim_qt.widgets import Card, Label


class Comparison(Panel):
    def __init__(self, window: QWidget, document: Document, pins: Pins) -> None:
        super().__init__(window, document, "Compare")
        self._pins = pins
        self._shown: dict[str, Estimate] = {}
        self.curves: dict[str, Points] = {}
        self.table = Differences()
        self.plot = OverlayPlot()
        self._title = Label(pixels=13, bold=True, wrap=True)
        self._switch = Switch([overlay.name for overlay in OVERLAYS])
        table, plot = Card(), Card()
        table.column.addWidget(self.table)
        plot.column.addWidget(self._title)
        plot.column.addWidget(self._switch)
        plot.column.addWidget(self.plot, 1)
        self._cards = QHBoxLayout()
        self._cards.addWidget(table)
        self._cards.addWidget(plot, 2)
        self.column.addLayout(self._cards, 1)
        self.offer("Copy as Markdown", self._copy)
        self.offer("Save table…", lambda: self.save_table("Comparison", self._rows()))
        self.offer("Save curves…", lambda: self.save_table("Compared curves", self._curve_rows()))
        self.offer("Save picture…", self._save_picture)
        self.offer("Close", self.close)
        self.table.rows.setFocus()
        pins.changed.connect(self.follow)
        self.table.toggled.connect(self._toggle)
        self.table.opened.connect(self._open)
        self._switch.switched.connect(self.refresh)
        self.search.began.connect(self._clear_curves)
        self.search.found.connect(self._add_curve)
        self.search.ended.connect(self._end)

    @property
    def _overlay(self) -> Overlay:
        return OVERLAYS[self._switch.index]

    def refresh(self) -> None:
        now = self.document.estimate
        here = self._pins.letter_of(now)
        self._shown = dict(sorted(self._pins.held.items())) | ({} if here else {NOW: now})
        self.table.display(self._shown, here or NOW)
        self._cards.setStretch(0, max(3, len(self._shown)))
        self._title.setText(self._overlay.title)
        several = len(self._shown) > 1
        self.status.display(
            "≠ differs · ✓ is the best · a grey row is the same for all"
            if several
            else "Change any setting or tab to see it beside this."
        )
        self.search.start(curves, [pack(each.scenario) for each in self._shown.values()], self._overlay)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self.isVisible():
            self.refresh()  # The cells and the curves keep the colours that they were given.

    def _toggle(self, name: str) -> None:
        if name == NOW:
            self.status.display(self._pins.add(self.document.estimate))
        else:
            self._pins.remove(name)

    def _open(self, name: str) -> None:
        self.document.replace(self._shown[name].scenario)

    def _clear_curves(self) -> None:
        self.curves = {}
        self.plot.display(self.curves, self._overlay.x_heading)

    def _add_curve(self, points: Points) -> None:
        self.curves[list(self._shown)[len(self.curves)]] = points
        if len(self.curves) == len(self._shown):  # All at once, so that the axes move once.
            self.plot.display(self.curves, self._overlay.x_heading)

    def _end(self, problem: str) -> None:
        if problem:
            self.plot.say(problem)

    def _rows(self) -> list[list[str]]:
        return [["", *self._shown], *([row.label, *row.cells] for row in compare(list(self._shown.values())))]

    def _curve_rows(self) -> list[Sequence[Cell]]:
        curves = [dict(points) for points in self.curves.values()]
        xs = sorted({x for curve in curves for x in curve})
        headings: list[Cell] = [self._overlay.x_heading, *(f"{name} (tok/s)" for name in self.curves)]
        return [headings, *([x, *(curve.get(x) for curve in curves)] for x in xs)]

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(markdown_table(self._rows()))
        self.status.display("Copied the table.")

    def _save_picture(self) -> None:
        self.save("Comparison.png", as_png(self.grab(self._cards.geometry().adjusted(-8, -8, 8, 4))))
