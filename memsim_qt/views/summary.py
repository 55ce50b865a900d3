"""The verdict, the headline figures and the notes."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QHBoxLayout

from memsim.engines.placement import Verdict
from memsim.estimate import Estimate
from memsim_qt.theme import current_theme, font
from memsim_qt.views.askable import Askable, Question, Spot
from memsim_qt.views.figures import Figure, speed_figures
from memsim_qt.views.shortfall import shortfall_figures
from memsim_qt.widgets import CENTRE, Card, Label, Line, Link, Painted, draw_text, fill_rounded, text_width, tooltip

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
COLUMN_SHARES = (1.0, 0.98, 1.06, 0.86, 1.3)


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


class Figures(Askable):
    def __init__(self) -> None:
        super().__init__("Headline figures")
        self.figures: tuple[Figure, ...] = ()
        self.setFixedHeight(61)

    def display(self, figures: tuple[Figure, ...]) -> None:
        self.figures = figures
        self.setAccessibleDescription(". ".join(f"{each.title} {each.value}, {each.detail}" for each in figures))
        self.update()

    def _columns(self) -> list[tuple[Figure, QRectF]]:
        columns, left = [], 0.0
        for figure, share in zip(self.figures, COLUMN_SHARES, strict=False):
            width = self.width() * share / sum(COLUMN_SHARES)
            columns.append((figure, QRectF(left, 0, width - 8, self.height())))
            left += width
        return columns

    def spots(self) -> list[Spot]:
        return [
            Spot(box, Question(figure.title, f"{figure.value} ({figure.detail})", figure.meaning, figure.working))
            for figure, box in self._columns()
        ]

    def draw(self, painter: QPainter) -> None:
        theme, lit = current_theme(), self.lit()
        for figure, box in self._columns():
            left, width = box.left(), box.width()
            is_lit = lit is not None and lit.box == box
            large = font(21, bold=True)
            face = large if text_width(figure.value, large) <= width else font(16, bold=True)
            draw_text(painter, QRectF(left, 2, width, 16), figure.title, font(), theme.muted)
            draw_text(painter, QRectF(left, 18, width, 27), figure.value, face, theme.accent if is_lit else theme.text)
            draw_text(painter, QRectF(left, 45, width, 16), _fitting(figure.detail, width), font(11), theme.muted)
            _draw_query(painter, QRectF(left + text_width(figure.title, font()) + 6, 3.5, 13, 13), is_lit)


def _draw_query(painter: QPainter, box: QRectF, filled: bool) -> None:
    """The ringed question mark that says a figure can be clicked."""
    theme = current_theme()
    painter.setPen(QPen(QColor(theme.accent), 1))
    painter.setBrush(QColor(theme.accent if filled else theme.card))
    painter.drawEllipse(box)
    draw_text(painter, box, "?", font(10, bold=True), theme.on_accent if filled else theme.accent, CENTRE)


def _fitting(detail: str, width: float) -> str:
    """Drops whole parts from the end; the tooltip keeps them."""
    while " · " in detail and text_width(detail, font(11)) > width:
        detail = detail.rpartition(" · ")[0]
    return detail


class SummaryCard(Card):
    def __init__(self) -> None:
        super().__init__()
        self.pill = Pill()
        self.reason = Label(pixels=13, wrap=True)
        self.reason.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.reason.setMinimumHeight(32)  # Two lines, so that a longer reason moves nothing.
        self.processor = Label(bold=True)
        self.processor.setObjectName("processor")
        self.processor.setToolTip(tooltip("The PROCESSOR column of `ollama ps`"))
        self.calibrated = Label("✓ Calibrated", bold=True, tone="second")
        self.calibrated.setToolTip(tooltip("The speeds are fitted to a benchmark of this machine"))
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
        verdict.addWidget(self.processor)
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
        self.processor.setText(f"ollama ps:  {placement.processor}")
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
