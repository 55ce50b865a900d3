"""The marker on a curve."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen

from memsim_qt.plots.canvas import Canvas
from memsim_qt.theme import current_theme, font
from memsim_qt.widgets import CENTRE, Painted, draw_text, fill_rounded, text_width

FLAG_HEIGHT = 20
STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_PageDown: -8, Qt.Key.Key_PageUp: 8}


class Marker(Painted):
    """A line, a dot and a flag, laid over the plot: a press anywhere brings it there, and a drag carries it."""

    grabbed = Signal()  # A drag, or a run of key presses, begins.
    dragged = Signal(float)  # To this x, in the plot's coordinates.
    stepped = Signal(int)  # By a key: this many stops to the right.

    def __init__(self, canvas: Canvas) -> None:
        super().__init__("Marker")
        self.setParent(canvas)
        self._canvas = canvas
        self._x = 0.0
        self._y: float | None = None
        self.label = ""
        self._grip = 0.0
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.SizeHorCursor)

    def display(self, x: float, y: float | None, label: str) -> None:
        self._update_around()
        self._x, self._y, self.label = x, y, label
        self.setAccessibleDescription(label)
        self._update_around()

    @property
    def centre(self) -> QPointF:
        """Of the dot, in pixels."""
        return self._canvas.to_pixels(self._x, self._y or 0)

    def _flag(self) -> QRectF:
        width = text_width(self.label, font(11, bold=True)) + 24
        left = min(max(1, self.centre.x() - width / 2), self.width() - width - 1)
        return QRectF(left, 1, width, FLAG_HEIGHT)

    def _update_around(self) -> None:
        """Only what the marker covers is painted again, which keeps a drag quick."""
        self.update(self._flag().toRect().adjusted(-2, -2, 2, 2))
        self.update(round(self.centre.x()) - 9, 0, 18, self.height())

    def draw(self, painter: QPainter) -> None:
        theme, centre = current_theme(), self.centre
        colour = theme.accent if self.hasFocus() else theme.text
        painter.setPen(QPen(QColor(colour), 1.5))
        floor = self._canvas.plot.sceneBoundingRect().bottom()
        painter.drawLine(QLineF(centre.x(), FLAG_HEIGHT, centre.x(), floor))
        fill_rounded(painter, self._flag(), colour, FLAG_HEIGHT / 2)
        draw_text(painter, self._flag(), self.label, font(11, bold=True), theme.card, CENTRE)
        if self._y is not None:
            painter.setPen(QPen(QColor(theme.card), 1.5))
            painter.setBrush(QColor(theme.accent))
            painter.drawEllipse(centre, 6, 6)

    def explain(self, position: QPointF) -> str:
        return "Drag the marker, click, or use the arrow keys"

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.grabbed.emit()
        # A drag that starts on the flag or the line keeps its grip; a press elsewhere brings the marker there.
        offset = event.position().x() - self.centre.x()
        held = abs(offset) <= 6 or self._flag().contains(event.position())
        self._grip = offset if held else 0.0
        if not held:
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.dragged.emit(self._canvas.to_data(event.position() - QPointF(self._grip, 0)).x())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := STEPS.get(Qt.Key(event.key())):
            if not event.isAutoRepeat():
                self.grabbed.emit()
            self.stepped.emit(step)
        else:
            super().keyPressEvent(event)
