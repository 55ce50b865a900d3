"""The verdict, the headline figures and the notes."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout

from memsim.engines.placement import Verdict
from memsim.estimate import Estimate
from memsim.units import round_up
from memsim_qt.theme import current_theme, font
from memsim_qt.views.figures import about_queue, speed_figures
from memsim_qt.views.headline import Figures
from memsim_qt.views.shortfall import shortfall_figures
from memsim_qt.widgets import (
    CENTRE,
    RIGHT,
    Card,
    Label,
    Line,
    Link,
    Painted,
    draw_text,
    fill_rounded,
    text_width,
    tooltip,
)

# White text has a contrast of 4.5 or more on each.
PILL_COLOURS = {
    Verdict.ALL_ON_GPU: "#15803d",
    Verdict.CPU_OFFLOAD: "#b45309",
    Verdict.SSD_SPILL: "#9333b8",
    Verdict.WONT_LOAD: "#c0261c",
    Verdict.KV_STARVED: "#be185d",
    Verdict.TIGHT: "#b45309",
    Verdict.HEALTHY: "#15803d",
}


class Pill(Painted):
    def __init__(self) -> None:
        super().__init__("Verdict")
        self.verdict = Verdict.WONT_LOAD
        self.setFixedSize(124, 26)

    def display(self, verdict: Verdict) -> None:
        if verdict != self.accessibleDescription():
            self.verdict = verdict
            self.setAccessibleDescription(verdict)
            self.update()

    def draw(self, painter: QPainter) -> None:
        box = QRectF(self.rect())
        fill_rounded(painter, box, PILL_COLOURS[self.verdict], box.height() / 2)
        draw_text(painter, box, self.verdict, font(12, bold=True), "#ffffff", CENTRE)


class Queue(Line):
    def __init__(self) -> None:
        super().__init__("Queue", RIGHT)

    def display(self, text: str) -> None:
        super().display(text)
        self.setVisible(bool(text))
        self.setFixedWidth(round_up(int(text_width(text, font(bold=True))), 32))  # So that a drag seldom moves it.

    def draw(self, painter: QPainter) -> None:
        draw_text(painter, QRectF(self.rect()), self.text, font(bold=True), current_theme().caution, RIGHT)

    def explain(self, position: QPointF) -> str:
        return "On average, this many requests wait for a slot or for room in the cache. First token includes the wait."


class SummaryCard(Card):
    def __init__(self) -> None:
        super().__init__()
        self.pill = Pill()
        self.reason = Label(pixels=13, wrap=True)
        self.reason.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.reason.setMinimumHeight(32)  # Two lines, so that a longer reason moves nothing.
        self.processor = Label(bold=True)
        self.processor.setObjectName("processor")
        self.calibrated = Label("✓ Calibrated", bold=True, tone="second")
        self.calibrated.setToolTip(tooltip("The speeds are fitted to a benchmark of this machine"))
        self.queue = Queue()
        self.figures = Figures()
        self.first_note = Line("Note")
        self.all_notes = Label(pixels=11, tone="muted", wrap=True)
        self.more = Link("")
        self.more.setFont(font(11))
        self.more.setAccessibleName("All notes")
        self.more.setCheckable(True)
        self.more.toggled.connect(self._display_notes)
        self._notes: tuple[str, ...] = ()
        verdict = QHBoxLayout()
        verdict.setSpacing(12)
        verdict.addWidget(self.pill)
        verdict.addWidget(self.reason, 1)
        verdict.addLayout(aside := QVBoxLayout())
        aside.setSpacing(0)
        aside.addWidget(self.processor, 0, RIGHT)
        aside.addWidget(self.queue, 0, RIGHT)
        verdict.addWidget(self.calibrated)
        notes = QHBoxLayout()
        notes.addWidget(self.first_note, 1)
        notes.addWidget(self.all_notes, 1)
        notes.addWidget(self.more, 0, Qt.AlignmentFlag.AlignTop)
        self.column.addLayout(verdict)
        self.column.addWidget(self.figures)
        self.column.addLayout(notes)

    def display(self, now: Estimate) -> None:
        placement = now.placement
        self.pill.display(placement.verdict)
        self.reason.setText(placement.reason)
        self.queue.display(about_queue(now))
        self.processor.setText(f"ollama ps:  {placement.processor}")
        self.processor.setToolTip(tooltip(split := _about_split(now)))
        self.processor.setAccessibleDescription(split)
        self.processor.setVisible(placement.loads and placement.processor is not None)
        self.figures.display(speed_figures(now, now.speed) if now.speed else shortfall_figures(now))
        self.calibrated.setVisible(bool(now.speed and now.speed.calibrated))
        self._notes = now.notes
        self._display_notes()

    def _display_notes(self) -> None:
        """One line until the user asks for all: the plot needs the room."""
        notes, unfolded = self._notes, self.more.isChecked()
        self.first_note.display(f"Note: {notes[0]}" if notes else "")
        self.first_note.setVisible(bool(notes) and not unfolded)
        self.all_notes.setText("\n".join(f"Note: {note}" for note in notes))
        self.all_notes.setVisible(bool(notes) and unfolded)
        self.more.setText("Fewer" if unfolded else f"{len(notes) - 1} more ›")
        self.more.setVisible(len(notes) > 1)


def _about_split(now: Estimate) -> str:
    if now.speed and "/" in (now.placement.processor or ""):
        from memsim.advice.fixes import explain_split  # Only a split by Ollama pays for this import.

        return explain_split(now) or ""
    return "The PROCESSOR column of ollama ps"
