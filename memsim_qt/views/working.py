"""How was this worked out? The terms behind one figure, in a popup beside it."""

from PySide6.QtCore import QPoint, QRect, QRectF, Qt
from PySide6.QtGui import QGuiApplication, QPainter
from PySide6.QtWidgets import QFrame, QGridLayout, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from memsim.units import GIB, MIB, format_bytes, format_figure
from memsim.working import Working
from memsim_qt.theme import current_theme, font
from memsim_qt.views.askable import ASK, Question
from memsim_qt.widgets import RIGHT, Label, Link, Painted, fill_rounded

WIDTH = 780
NAME_WIDTH = 156
MARGIN = 16


def amount(value: float, working: Working) -> str:
    """Finer than the page's figures, and in one unit, so that the terms visibly add up."""
    if working.unit == "bytes":
        unit, name = (GIB, "GiB") if working.total >= 100 * GIB else (MIB, "MiB")
        return f"{value / unit:,.1f} {name}" if abs(value) >= unit / 20 else format_bytes(value)
    scale, name = (1, "s") if working.total >= 1 else (1000, "ms")
    return f"{'-' * (value < 0)}{format_figure(abs(value) * scale, 3)} {name}"


def as_text(question: Question, working: Working) -> str:
    terms = (f"{term.name}: {term.arithmetic} = {amount(term.value, working)}" for term in working.terms)
    total = f"In all: {amount(working.total, working)}"
    return "\n".join((f"{question.title}: {question.value}", *terms, total, working.conclusion)).strip()


class Share(Painted):
    def __init__(self, share: float) -> None:
        super().__init__("Share of the sum")
        self._share = min(1, max(0, share))
        self.setAccessibleDescription(f"{self._share:.0%} of the sum")
        self.setFixedSize(72, 6)

    def draw(self, painter: QPainter) -> None:
        theme = current_theme()
        fill_rounded(painter, QRectF(self.rect()), theme.track, 3)
        fill_rounded(painter, QRectF(0, 0, self.width() * self._share, self.height()), theme.accent, 3)


class WorkingPopup(QFrame):
    def __init__(self, parent: QWidget, question: Question, working: Working) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        theme = current_theme()
        self.working, self.text = working, as_text(question, working)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAccessibleName(ASK)
        self.setAccessibleDescription(self.text)
        self.setStyleSheet(
            f"WorkingPopup {{ background: {theme.card}; border: 1px solid {theme.muted}; }}"
            f"#terms {{ background: {theme.card}; }} #rule {{ background: {theme.border}; }}"
        )
        copy = Link("Copy")
        copy.setFont(font(11))
        copy.setAccessibleName("Copy the working")
        copy.clicked.connect(self._copy)
        close = Link("Close")
        close.setFont(font(11))
        close.clicked.connect(self.close)
        heading = QHBoxLayout()
        heading.setSpacing(14)
        heading.addWidget(Label(ASK, 11, tone="muted"), 1)
        heading.addWidget(copy)
        heading.addWidget(close)
        self._body = QWidget()
        self._body.setObjectName("terms")
        column = QVBoxLayout(self._body)
        column.setContentsMargins(MARGIN, 10, MARGIN, 14)
        column.setSpacing(3)
        column.addLayout(heading)
        column.addWidget(Label(f"{question.title}: {question.value}", 15, bold=True, wrap=True))
        column.addWidget(Label(question.meaning, tone="muted", wrap=True))
        column.addSpacing(6)
        column.addLayout(_sum(working))
        area = QScrollArea(widgetResizable=True)
        area.setFrameShape(QFrame.Shape.NoFrame)
        area.setWidget(self._body)
        outer = QVBoxLayout(self)
        outer.setContentsMargins(0, 0, 0, 0)
        outer.addWidget(area)
        area.setFocus()

    def open_at(self, spot: QRect, within: QRect) -> None:
        """Under the spot, and higher up if it would run off the window."""
        self._body.ensurePolished()
        height = min(self._body.heightForWidth(WIDTH - 2) + 2, within.height() - 16)
        left = max(within.left(), min(spot.left(), within.right() - WIDTH - 12))
        self.setFixedSize(WIDTH, height)
        self.move(QPoint(left, min(spot.bottom() + 5, within.bottom() - height - 8)))
        self.show()

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.text)
        self.close()


def _sum(working: Working) -> QGridLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(14)
    grid.setVerticalSpacing(2)
    grid.setColumnStretch(1, 1)
    grid.setColumnMinimumWidth(0, NAME_WIDTH)

    def add(name: str, arithmetic: str, value: float, bold: bool = False) -> int:
        row = grid.rowCount()
        grid.addWidget(rule := QFrame(), row, 0, 1, 3)
        rule.setObjectName("rule")
        rule.setFixedHeight(1)
        grid.setRowMinimumHeight(row, 7)
        title = Label(name, bold=True, wrap=True)
        title.setFixedWidth(NAME_WIDTH)
        title.setAlignment(Qt.AlignmentFlag.AlignTop)
        grid.addWidget(title, row + 1, 0, 2, 1)
        grid.addWidget(Label(arithmetic, bold=bold, wrap=True), row + 1, 1)
        grid.addWidget(Label(amount(value, working), bold=True), row + 1, 2, RIGHT | Qt.AlignmentFlag.AlignTop)
        return row + 2

    for term in working.terms:
        row = add(term.name, term.arithmetic, term.value)
        grid.addWidget(Label(term.meaning, 11, tone="muted", wrap=True), row, 1)
        grid.addWidget(Share(term.value / (working.total or 1)), row, 2, RIGHT)
    if len(working.terms) > 1 or working.conclusion:
        add("In all", working.conclusion, working.total, bold=True)
    return grid
