"""One device's row of the stack: its captions and its bar."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen

from memsim.units import format_bytes
from memsim_qt.theme import current_theme, font, translucent
from memsim_qt.views.bars import CONTEXT, INK, POOL, Bar, Kind, briefly, in_gib
from memsim_qt.widgets import CENTRE, RIGHT, draw_text, fill_rounded, text_width

TITLE_WIDTH = 124
TOTAL_WIDTH = 112
THINNEST = 3.0  # A tiny segment stays wide enough to see and to point at.
NARROWEST_LABEL, WIDEST_LABEL = 16, 100
MOST_SLOT_MARKS = 16


class Cell(NamedTuple):
    bar: Bar
    box: QRectF
    track: QRectF
    compact: bool  # One of several in a row.

    def segments(self, shares: Sequence[float] = ()) -> list[tuple[Kind, int, QRectF]]:
        """Tiny segments are widened at the cost of the widest, so the bar's end stays true."""
        true_widths = [self.track.width() * share for share in shares or self.bar.shares]
        widths = [max(THINNEST, width) for width in true_widths]
        if widths:
            widest = widths.index(max(widths))
            widths[widest] = max(THINNEST, widths[widest] - sum(widths) + sum(true_widths))
        placed, left = [], self.track.left()
        for (kind, size), width in zip(self.bar.segments, widths, strict=True):
            placed.append((kind, size, QRectF(left, self.track.top(), width, self.track.height())))
            left += width
        return placed

    def draw(self, painter: QPainter, shares: Sequence[float]) -> None:
        """`shares` are the segments' widths at this moment, on their way to the bar's own."""
        _draw_captions(painter, self)
        _draw_bar(painter, self, shares)


def _draw_captions(painter: QPainter, cell: Cell) -> None:
    theme, bar = current_theme(), cell.bar
    before = QRectF(cell.box.topLeft(), cell.track.bottomLeft()).adjusted(0, 0, -4, 0)
    after = QRectF(cell.track.topRight(), cell.box.bottomRight()).adjusted(6, 0, 0, 0)
    ink = theme.danger if bar.overflow else theme.text
    if cell.compact:
        draw_text(painter, before, bar.title.removesuffix(", each"), font(11, bold=True), theme.text)
        draw_text(painter, after, f"{in_gib(bar.used)} of {in_gib(bar.capacity)}", font(11), ink)
        return
    draw_text(painter, before.translated(0, -7), bar.title, font(bold=True), theme.text)
    draw_text(painter, before.translated(0, 7), bar.subtitle, font(11), theme.muted)
    draw_text(painter, after.translated(0, -7 if bar.overflow else 0), bar.total, font(), ink, RIGHT)
    if bar.overflow:
        draw_text(painter, after.translated(0, 7), f"{format_bytes(bar.overflow)} over", font(11, True), ink, RIGHT)


def _draw_bar(painter: QPainter, cell: Cell, shares: Sequence[float]) -> None:
    theme, bar, track = current_theme(), cell.bar, cell.track
    fill_rounded(painter, track, theme.track, 4)
    if not bar.segments:
        draw_text(painter, track.adjusted(8, 0, -4, 0), bar.empty, font(11), theme.muted)
    segments = cell.segments(shares)
    for kind, _, box in segments:
        fill_rounded(painter, box.adjusted(0, 0, -1, 0), kind.colour, min(3, box.width() / 4))
        if kind in (CONTEXT, POOL):
            _draw_context_marks(painter, bar, box)
    beyond = track.adjusted(track.width() * bar.capacity / bar.span, 0, 0, 0)
    if bar.overflow:
        _draw_overflow(painter, beyond)
    unnamed = []
    for kind, size, box in segments:
        # A label keeps clear of the line that marks the capacity.
        crossed = bar.overflow and box.left() < beyond.left() < min(box.left() + WIDEST_LABEL, box.right())
        if not _draw_label(painter, kind, size, box.intersected(beyond) if crossed else box, cell.compact):
            unnamed.append((kind, size))
    if unnamed and not cell.compact:
        _draw_names(painter, unnamed, track.adjusted(segments[-1][2].right() - track.left() + 8, 0, -4, 0))


def _draw_context_marks(painter: QPainter, bar: Bar, box: QRectF) -> None:
    if bar.context_in_use:
        strip = QRectF(box.left(), box.bottom() - 5, (box.width() - 1) * min(1, bar.context_in_use), 5)
        fill_rounded(painter, strip, translucent(INK, 0.55), 2)
    if bar.context_shares <= MOST_SLOT_MARKS and box.width() > 8 * bar.context_shares:
        painter.setPen(QPen(translucent(INK, 0.7), 1, Qt.PenStyle.DotLine))
        for slot in range(1, bar.context_shares):
            x = round(box.left() + box.width() * slot / bar.context_shares) + 0.5
            painter.drawLine(QLineF(x, box.top(), x, box.bottom()))


def _draw_overflow(painter: QPainter, box: QRectF) -> None:
    """Past the device's capacity the bar is faded, hatched and outlined."""
    theme = current_theme()
    fill_rounded(painter, box, translucent(theme.card, 0.55), 0)
    painter.setPen(QPen(QColor(theme.danger), 1.5))
    painter.setBrush(QBrush(QColor(theme.danger), Qt.BrushStyle.BDiagPattern))
    painter.drawRect(box)
    painter.setPen(QPen(QColor(theme.text), 2))
    painter.drawLine(QLineF(box.left(), box.top() - 1, box.left(), box.bottom() + 1))


def _draw_label(painter: QPainter, kind: Kind, size: int, box: QRectF, compact: bool) -> bool:
    """The name and the size if they fit, else the size, on a ground that hides any marks. Says if it was named."""
    if box.width() < NARROWEST_LABEL:
        return False
    face = font(11, bold=True)
    for text in (f"{kind.name} {briefly(size)}", briefly(size))[compact:]:
        width = text_width(text, face) + 6
        if width + 5 <= box.width():
            left = box.left() + 4 if text.startswith(kind.name) else box.center().x() - width / 2 - 0.5
            ground = QRectF(left, box.center().y() - 7.5, width, 15)
            fill_rounded(painter, ground, kind.colour, 3)
            draw_text(painter, ground, text, face, kind.ink, CENTRE)
            return text.startswith(kind.name)
    return False


def _draw_names(painter: QPainter, segments: Sequence[tuple[Kind, int]], free: QRectF) -> None:
    """Segments too narrow for their names get them in the free part of the bar, if all of them fit."""
    text = " · ".join(f"{kind.name} {briefly(size)}" for kind, size in segments)
    if text_width(text, font(11)) <= free.width():
        draw_text(painter, free, text, font(11), current_theme().muted)
