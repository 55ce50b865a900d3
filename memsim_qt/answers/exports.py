"""Take it away: the answer as a picture, a table or a forum post."""

import math
import re
from collections.abc import Sequence

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QColor, QGuiApplication, QPainter, QPixmap, QRegion
from PySide6.QtWidgets import QWidget

from memsim.advice.compare import describe_gpus, describe_ram, describe_requests
from memsim.advice.export import Cell, markdown_summary
from memsim.estimate import Estimate
from memsim.speed.timeline import clients_a_row, request_timeline
from memsim_qt.answers.saving import SaveDialog, as_csv, as_png
from memsim_qt.answers.toast import Toast
from memsim_qt.controls.engines import ENGINE_TITLES
from memsim_qt.document import Document
from memsim_qt.page import GAP, Page
from memsim_qt.plots.charts import Chart, Timeline
from memsim_qt.theme import current_theme, font
from memsim_qt.views.command import CommandCard
from memsim_qt.widgets import RIGHT, draw_text, text_width

SHARPNESS = 2  # Pixels for each of the window's, whatever the screen.
MARGIN = 14
CAPTION_HEIGHT = 26
SAVED_FIGURES = {
    "decode_tok_s": "Each request (tok/s)",
    "total_tok_s": "Throughput (tok/s)",
    "ttft_ms": "First token (ms)",
    "ttft_p95_ms": "First token p95 (ms)",
}


class Exports:
    def __init__(self, window: QWidget, document: Document, toast: Toast) -> None:
        self._window, self._document, self._toast = window, document, toast

    @property
    def _page(self) -> Page:
        return next(page for page in self._window.findChildren(Page) if page.isVisibleTo(self._window))

    def save_picture(self) -> None:
        self._save(".png", as_png(picture(self._page, self._document.estimate)))

    def save_curve(self) -> None:
        chart = self._page.plots.chart
        if len(rows := curve_table(chart, self._document.estimate)) > 1:
            self._save(f"-{chart.name}.csv", as_csv(rows))
        else:
            self._toast.say("There is no curve to save until it loads.")

    def save_summary(self) -> None:
        self._save(".md", f"{markdown_summary(self._document.estimate)}\n".encode())

    def copy_picture(self) -> None:
        QGuiApplication.clipboard().setPixmap(picture(self._page, self._document.estimate))
        self._toast.say("Copied the picture.")

    def copy_summary(self) -> None:
        QGuiApplication.clipboard().setText(markdown_summary(self._document.estimate))
        self._toast.say("Copied the summary, as Markdown.")

    def _save(self, ending: str, content: bytes) -> None:
        scenario = self._document.scenario
        name = re.sub(r"[^\w.]+", "-", f"{scenario.model.name[:60]} {scenario.quant} {scenario.engine.name}{ending}")
        dialog = SaveDialog(self._window, name, content)
        dialog.reported.connect(self._toast.say)
        dialog.open()


def picture(page: Page, now: Estimate) -> QPixmap:
    """The whole page, however far it is scrolled, under a caption that stands in for the side panel."""
    theme, scenario = current_theme(), now.scenario
    width = page.cards.width()
    caption, command = QRect(MARGIN + 2, MARGIN - 4, width - 4, CAPTION_HEIGHT), _whole_command(now, width)
    foot = caption.bottom() + page.cards.height() + GAP
    result = QPixmap((width + 2 * MARGIN) * SHARPNESS, (foot + command.height() + MARGIN) * SHARPNESS)
    result.setDevicePixelRatio(SHARPNESS)
    result.fill(QColor(theme.window))
    machine = f"{describe_gpus(scenario.machine)}, {describe_ram(scenario.machine)}"
    title = f"{scenario.model.name} {scenario.quant} · {machine} · {ENGINE_TITLES[scenario.engine.name]}"
    credit = f"{describe_requests(scenario.workload)}, {scenario.workload.concurrency:,} at once · estimated by MemSim"
    page.memory.stack.glide.stop()
    with QPainter(result) as painter:
        draw_text(
            painter,
            caption.adjusted(0, 0, -round(text_width(credit, font(11))) - 12, 0).toRectF(),
            title,
            font(14, bold=True),
            theme.text,
        )
        draw_text(painter, caption.toRectF(), credit, font(11), theme.muted, RIGHT)
        for part, top in ((page.cards, caption.bottom()), (command, foot)):
            part.render(painter, QPoint(MARGIN, top), QRegion(), QWidget.RenderFlag.DrawChildren)
    command.deleteLater()
    return result


def _whole_command(now: Estimate, width: int) -> QWidget:
    """The page's own card shows only the start of a long one."""
    card = CommandCard(most_lines=math.inf)
    card.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    card.setFixedWidth(width)
    card.copy.hide()
    card.text.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    card.show()
    card.display(now)
    card.column.activate()
    card.adjustSize()
    return card


def curve_table(chart: Chart | Timeline, now: Estimate) -> list[Sequence[Cell]]:
    if isinstance(chart, Timeline):
        spans = request_timeline(now.scenario, now.placement) if now.speed else ()
        group = clients_a_row(now.scenario, now.placement) if now.speed else 1
        row = "Client" if group == 1 else f"Group of {group} clients"
        moments = (row, "Sent (s)", "Started (s)", "First token (s)", "Finished (s)")
        return [moments, *(span._replace(client=span.client + 1) for span in spans)]
    named = SAVED_FIGURES[chart.main.figure]
    filled = chart.second if chart.second and chart.second.filled else None
    headings = [chart.x_heading, *SAVED_FIGURES.values(), f"{named}, likely from", f"{named}, likely to"]
    rows: list[Sequence[Cell]] = [[*headings, *([f"{named}, {filled.name}"] if filled else []), "Note"]]
    for point in sorted(chart.sweep.trace(now), key=lambda point: point.x):
        figures = (getattr(point.speed, figure, None) for figure in SAVED_FIGURES)
        likely = point.speed.ranges[chart.main.figure] if point.speed else (None, None)
        rows.append([point.x, *figures, *likely, *([filled.value(point)] if filled else []), point.regime])
    return rows
