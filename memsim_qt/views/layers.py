"""The strip that shows where each layer lives."""

from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from memsim.estimate import Estimate
from memsim.layout import HOST
from memsim_qt.theme import current_theme, font, translucent
from memsim_qt.views.bars import gpu_names
from memsim_qt.views.cell import TITLE_WIDTH, TOTAL_WIDTH
from memsim_qt.widgets import CENTRE, RIGHT, Painted, draw_text, text_width

LANE_HEIGHT = 14
LANE_PITCH = 16
MOST_NAMED_RUNS = 8


class Home(NamedTuple):
    device: int
    name: str
    host_share: float = 0.0

    def holding(self, layers: int | str) -> str:
        return f"{layers} {'in' if self.device == HOST else 'on'} {self.name}"


class Lane(NamedTuple):
    title: str
    homes: tuple[Home | None, ...]  # None where a layer has no such part.

    def runs(self) -> list[tuple[Home, int, int]]:
        """Each stretch of layers on one device: its home, its first layer and its length."""
        runs, first = [], 0
        for home, run in groupby(self.homes):
            length = len(list(run))
            if home:
                runs.append((home, first, length))
            first += length
        return runs

    def describe(self, home: Home, count: int) -> str:
        """A layer that is split is named with those in RAM, where the verdict counts it."""
        split = sum(bool(each and each.host_share) for each in self.homes) if home.device == HOST else 0
        return home.holding(f"{count} and part of {split}" if split else count)


def lanes_of(now: Estimate) -> tuple[Lane, ...]:
    layout, model = now.placement.layout, now.scenario.model
    names = {index: gpu_names(index, layout.tensor_parallel) for index in range(len(layout.gpus))}
    names |= {HOST: "RAM and SSD" if layout.ssd.used else "RAM"} | ({0: "GPU"} if len(layout.gpus) == 1 else {})

    @cache
    def home(device: int, host_share: float = 0.0) -> Home:
        return Home(device, names[device] + (f", {host_share:.0%} in RAM" if host_share else ""), host_share)

    if not layout.layers:
        return ()
    blocks = list(zip(model.layers, layout.layers, strict=False))
    lanes = [Lane("attention" if model.has_experts else "weights", tuple(home(at.device) for at in layout.layers))]
    if model.has_experts:
        experts = (home(at.experts_device, at.host_experts_share) if layer.experts else None for layer, at in blocks)
        lanes.append(Lane("experts", (*experts, None)))
    if any(at.context_device != at.device for _, at in blocks):
        lanes.append(Lane("context", (*(home(at.context_device) for _, at in blocks), None)))
    return tuple(lanes)


class LayerStrip(Painted):
    def __init__(self) -> None:
        super().__init__("Where each layer lives")
        self.lanes: tuple[Lane, ...] = ()
        self._loads, self._crowded = True, False

    def display(self, lanes: tuple[Lane, ...], loads: bool) -> None:
        self.setVisible(bool(lanes))
        if (lanes, loads) != (self.lanes, self._loads):
            self.lanes, self._loads = lanes, loads
            self._crowded = bool(lanes) and len(lanes[0].runs()) > MOST_NAMED_RUNS
            runs = (f"{lane.title}: {home.holding(count)}" for lane in lanes for home, _, count in lane.runs())
            self.setAccessibleDescription("; ".join(runs))
            self.setFixedHeight(max(2, len(lanes)) * LANE_PITCH)
            self.update()

    @property
    def _pitch(self) -> float:
        return (self.width() - TITLE_WIDTH - TOTAL_WIDTH) / len(self.lanes[0].homes)

    def draw(self, painter: QPainter) -> None:
        if not self.lanes:
            return
        theme, blocks = current_theme(), len(self.lanes[0].homes) - 1
        subtitle = f"{blocks} + output" if self._loads else "if it loaded"
        draw_text(painter, QRectF(0, 0, TITLE_WIDTH, 16), "Layers", font(bold=True), theme.text)
        draw_text(painter, QRectF(0, 14, TITLE_WIDTH, 16), subtitle, font(11), theme.muted)
        devices = list(dict.fromkeys(home.device for home in self.lanes[0].homes if home and home.device != HOST))
        height = LANE_HEIGHT if len(self.lanes) > 1 else LANE_HEIGHT + 6
        for index, lane in enumerate(self.lanes):
            top = index * LANE_PITCH + (0 if len(self.lanes) > 1 else 5)
            if len(self.lanes) > 1:
                draw_text(painter, QRectF(0, top, self.width(), height), lane.title, font(11), theme.muted, RIGHT)
            for home, first, count in lane.runs():
                shade = devices.index(home.device) % 2 if home.device in devices else 0
                box = QRectF(TITLE_WIDTH + first * self._pitch, top, count * self._pitch, height)
                self._draw_run(painter, lane, first, count, box, theme.gpu_layers[shade])

    def _draw_run(self, painter: QPainter, lane: Lane, first: int, count: int, box: QRectF, gpu_colour: str) -> None:
        """A cell for each layer; the first few are joined to carry the device's name."""
        theme, pitch, face = current_theme(), self._pitch, font(10, bold=True)
        home = lane.homes[first]
        assert home
        colour, ink = (theme.ram_layer, theme.text) if home.device == HOST else (gpu_colour, theme.card)
        gap = 2 if pitch > 9 else 1
        labels = [lane.describe(home, count), home.holding(count), home.name, home.name.replace("GPU ", "#")]
        if self._crowded and home.device != HOST:
            labels = labels[-1:]  # Few would have room for more, and all should read alike.
        label = next((label for label in labels if text_width(label, face) + 8 <= box.width()), "")
        joined = min(count, int((text_width(label, face) + 8) / pitch) + 1) if label else 1
        edges = [round(box.left() + layer * pitch) for layer in (0, *range(joined, count + 1))]
        cells = [QRectF(left, box.top(), max(1, right - left - gap), box.height()) for left, right in pairwise(edges)]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(translucent(colour, 1 if self._loads else 0.3))
        painter.drawRects(cells)  # In one call: there may be hundreds, on every move of a drag.
        if home.host_share:
            painter.setBrush(QColor(theme.ram_layer))
            kept, before = cells[0].width() * (1 - home.host_share), lane.homes[first - 1]
            left, right = (0, -kept) if before and before.device == HOST else (kept, 0)  # Each part beside its like.
            painter.drawRects([cell.adjusted(left, 0, right, 0) for cell in cells])
        elif label:
            draw_text(painter, cells[0], label, face, ink if self._loads else theme.text, CENTRE)

    def explain(self, position: QPointF) -> str:
        layer, count = int((position.x() - TITLE_WIDTH) // self._pitch), len(self.lanes[0].homes)
        if not 0 <= layer < count:
            return self.accessibleDescription()
        parts = (f"{lane.title}: {home.name}" for lane in self.lanes if (home := lane.homes[layer]))
        return "\n".join(("The output layer" if layer == count - 1 else f"Layer {layer}", *parts))
