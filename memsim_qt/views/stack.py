"""The stack: each device's memory as a bar, to its own scale."""

from collections.abc import Hashable
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from memsim.estimate import Estimate
from memsim.units import ceil_div
from memsim.working import Working
from memsim_qt.theme import current_theme
from memsim_qt.views.askable import Askable, Question, Spot
from memsim_qt.views.bars import EXPERTS, WEIGHTS, Bar, Kind, exactly
from memsim_qt.views.cell import TITLE_WIDTH, TOTAL_WIDTH, Cell
from memsim_qt.views.glide import Glide

COLUMN_GAP = 12


class Stack(Askable):
    def __init__(self) -> None:
        super().__init__("Memory by device")
        self.bars: tuple[Bar, ...] = ()
        self.glide = Glide(self)

    def display(self, bars: tuple[Bar, ...]) -> None:
        if bars != self.bars:
            same_devices = [bar.device for bar in bars] == [bar.device for bar in self.bars]
            shares = {key: share for bar in bars for key, share in zip(_keys(bar), bar.shares, strict=True)}
            self.glide.aim(shares, gently=same_devices and self.isVisible())
            self.bars = bars
            self.setAccessibleDescription(". ".join(_describe(bar).replace("\n", ", ") for bar in bars))
            self.setFixedHeight(round(self.cells()[-1].box.bottom()) + 4)
            self.update()

    def cells(self) -> list[Cell]:
        """Many GPUs go side by side, so that sixteen take no more height than four."""
        gpus = [bar for bar in self.bars if bar.is_gpu]
        columns = 1 if len(gpus) <= 3 else 2 if len(gpus) <= 6 else 4 if len(gpus) > 9 else 3
        rows = [gpus[row * columns : (row + 1) * columns] for row in range(ceil_div(len(gpus), columns))]
        rows += [[bar] for bar in self.bars if not bar.is_gpu]
        cells, top = [], 2.0
        for row in rows:
            compact = columns > 1 and row[0].is_gpu
            height, gap = (18, 5) if compact else (28, 7) if len(rows) <= 3 else (24, 6)
            pitch = (self.width() + COLUMN_GAP) / (columns if compact else 1)
            before, after = (50, 72) if compact else (TITLE_WIDTH, TOTAL_WIDTH)
            if compact and any("–" in bar.title for bar in gpus):
                before = 78
            for column, bar in enumerate(row):
                box = QRectF(round(column * pitch), top, round(pitch) - COLUMN_GAP, height)
                cells.append(Cell(bar, box, box.adjusted(before, 0, -after, 0), compact))
            top += height + gap + (4 if compact and row[-1] is gpus[-1] else 0)
        return cells

    def spots(self) -> list[Spot]:
        return [
            Spot(box, _question(cell.bar, kind, size)) for cell in self.cells() for kind, size, box in cell.segments()
        ]

    def draw(self, painter: QPainter) -> None:
        for cell in self.cells():
            cell.draw(painter, [self.glide.at(key) for key in _keys(cell.bar)])
        if spot := self.lit():
            painter.setPen(QPen(QColor(current_theme().text), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(spot.box.adjusted(0, 0, -1, 0), 3, 3)

    def explain(self, position: QPointF) -> str:
        devices = (_describe(cell.bar) for cell in self.cells() if cell.box.contains(position))
        return super().explain(position) or next(devices, "")


def _keys(bar: Bar) -> list[Hashable]:
    return [(bar.device, kind.name) for kind, _ in bar.segments]


def _question(bar: Bar, kind: Kind, size: int) -> Question:
    return Question(f"{bar.title}, {kind.name}", exactly(size), f"{kind.meaning}.", partial(_working, bar, kind))


def _working(bar: Bar, kind: Kind, now: Estimate) -> Working:
    """Weights and experts are one part of the memory, and two segments."""
    working = now.memory_working(bar.device, kind.part)
    if kind.part != "weights" or not {WEIGHTS, EXPERTS} <= dict(bar.segments).keys():
        return working
    experts = tuple(term for term in working.terms if "experts" in term.name.lower())
    if not experts:  # What vLLM leaves in RAM is one term.
        return working._replace(conclusion="Weights and experts together")
    others = tuple(term for term in working.terms if term not in experts)
    return working._replace(terms=experts if kind is EXPERTS else others)


def _describe(bar: Bar) -> str:
    lines = [f"{bar.title}: {bar.subtitle}", *(f"{kind.name}: {exactly(size)}" for kind, size in bar.segments)]
    if bar.capacity:
        lines.append(f"{'Over by' if bar.overflow else 'Free'}: {exactly(abs(bar.capacity - bar.used))}")
    return "\n".join(lines)
