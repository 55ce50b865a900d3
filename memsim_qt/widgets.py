"""Small widgets that the controls and the views share. None of them reads its text as markup."""

import html
import textwrap
from functools import lru_cache

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QAction,
    QColor,
    QFont,
    QFontMetricsF,
    QHelpEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QStaticText,
)
from PySide6.QtWidgets import QFrame, QLabel, QMenu, QPushButton, QSizePolicy, QToolTip, QVBoxLayout, QWidget

from memsim_qt.theme import current_theme, font

TOOLTIP_COLUMNS = 80
LEFT = Qt.AlignmentFlag.AlignLeft
CENTRE = Qt.AlignmentFlag.AlignHCenter
RIGHT = Qt.AlignmentFlag.AlignRight


@lru_cache(maxsize=256)
def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is markup, so it is always given markup, with the text escaped."""
    wrapped = "\n".join(textwrap.fill(line, TOOLTIP_COLUMNS) for line in text.splitlines())
    return text and f'<p style="white-space: pre">{html.escape(wrapped)}</p>'


def announce(widget: QWidget, words: str) -> None:
    """To a screen reader."""
    from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent  # PySide builds a class when it is imported.

    QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(widget, words))


def menu_text(text: str) -> str:
    """A menu reads & as a mnemonic, and a tab as the start of a shortcut."""
    return " ".join(text.split()).replace("&", "&&")


@lru_cache(maxsize=1024)
def text_width(text: str, face: QFont) -> float:
    return QFontMetricsF(face).horizontalAdvance(text)


def draw_text(
    painter: QPainter, box: QRectF, text: str, face: QFont, colour: str, align: Qt.AlignmentFlag = LEFT
) -> None:
    """One line, shortened to fit the box."""
    room = box.width()
    shaped, width, height = _shaped(text, face, room + 1 if text_width(text, face) > room + 1 else None)
    indent = (room - width) * (1 if align is RIGHT else 0.5 if align is CENTRE else 0)
    painter.setFont(face)
    painter.setPen(QColor(colour))
    painter.drawStaticText(QPointF(box.left() + indent, box.center().y() - height / 2), shaped)


@lru_cache(maxsize=512)
def _shaped(text: str, face: QFont, room: float | None) -> tuple[QStaticText, float, float]:
    """Shaping costs more than drawing, and a drag draws the same words again and again."""
    metrics = QFontMetricsF(face)
    shown = text if room is None else metrics.elidedText(text, Qt.TextElideMode.ElideRight, room)
    shaped = QStaticText(shown)
    shaped.setTextFormat(Qt.TextFormat.PlainText)
    return shaped, metrics.horizontalAdvance(shown), metrics.height()


def fill_rounded(painter: QPainter, box: QRectF, colour: str | QColor, radius: float) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(box, radius, radius)


class Card(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(15, 9, 15, 9)
        self.column.setSpacing(4)


class Label(QLabel):
    def __init__(self, text: str = "", pixels: int = 12, bold: bool = False, tone: str = "", wrap: bool = False):
        super().__init__(text)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setFont(font(pixels, bold))
        self.setProperty("tone", tone)
        self.setWordWrap(wrap)
        if wrap:  # One long word must not widen the window.
            self.setMinimumWidth(1)


class Link(QPushButton):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)


class ActionLink(Link):
    """Triggers an action, or opens its menu."""

    def __init__(self, action: QAction) -> None:
        super().__init__(action.iconText())
        self._action = action
        self.setAccessibleName(action.text().replace("&", ""))
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        self.setToolTip(tooltip(action.toolTip() + (f" ({keys})" if keys else "")))
        self.clicked.connect(self._trigger)

    def _trigger(self) -> None:
        if isinstance(menu := self._action.menu(), QMenu):
            menu.popup(self.mapToGlobal(self.rect().bottomLeft()))
        else:
            self._action.trigger()


class Painted(QWidget):
    """A widget that draws itself, and explains what is under the pointer."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)

    def draw(self, painter: QPainter) -> None:
        raise NotImplementedError

    def explain(self, position: QPointF) -> str:
        return self.accessibleDescription()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.draw(painter)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), tooltip(self.explain(QPointF(event.pos()))), self)
            return True
        return super().event(event)


class Line(Painted):
    """One line of quiet text. It changes without a new layout, and a tooltip has whatever doesn't fit."""

    def __init__(self, name: str, align: Qt.AlignmentFlag = LEFT) -> None:
        super().__init__(name)
        self.text = ""
        self._align = align
        self.setFixedHeight(17)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def display(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self.setAccessibleDescription(text)
            self.update()

    def draw(self, painter: QPainter) -> None:
        draw_text(painter, QRectF(self.rect()), self.text, font(11), current_theme().muted, self._align)
