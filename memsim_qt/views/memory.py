"""Where it sits: the stack, its legend and the layers."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QHBoxLayout

from memsim.estimate import Estimate
from memsim.units import format_seconds, format_tokens
from memsim_qt.theme import current_theme, font
from memsim_qt.views.bars import COMPUTE, CONTEXT, EXPERTS, OVERHEAD, POOL, WEIGHTS, Kind, bars_of
from memsim_qt.views.cell import TITLE_WIDTH
from memsim_qt.views.layers import LayerStrip, lanes_of
from memsim_qt.views.stack import Stack
from memsim_qt.widgets import RIGHT, Card, Label, Line, Painted, draw_text, fill_rounded, text_width


class Legend(Painted):
    def __init__(self) -> None:
        super().__init__("Legend")
        self._kinds: list[Kind] = []
        self.setFixedHeight(18)

    def display(self, kinds: list[Kind]) -> None:
        if kinds != self._kinds:
            self._kinds = kinds
            self.setAccessibleDescription("\n".join(f"{kind.name}: {kind.meaning}" for kind in kinds))
            self.update()

    def draw(self, painter: QPainter) -> None:
        muted = current_theme().muted
        draw_text(painter, QRectF(self.rect()), "sizes in GiB", font(11), muted, RIGHT)
        left = self.width() - 94.0
        for kind in reversed(self._kinds):
            width = text_width(kind.name, font())
            left -= width + 32
            fill_rounded(painter, QRectF(left, 4, 10, 10), kind.colour, 2)
            draw_text(painter, QRectF(left + 14, 0, width, self.height()), kind.name, font(), muted)
        draw_text(
            painter, QRectF(0, 0, left - 12, self.height()), "Click a segment to see how it adds up", font(11), muted
        )


class MemoryCard(Card):
    def __init__(self) -> None:
        super().__init__()
        self._legend = Legend()
        self.stack = Stack()
        self.layers = LayerStrip()
        self.pool = Line("KV pool")
        heading = QHBoxLayout()
        heading.setSpacing(0)
        heading.addWidget(title := Label("Where it sits", 13, bold=True))
        title.setFixedWidth(TITLE_WIDTH)
        heading.addWidget(self._legend, 1)
        beneath = QHBoxLayout()
        beneath.setContentsMargins(TITLE_WIDTH, 0, 0, 0)
        beneath.addWidget(self.pool)
        self.column.addLayout(heading)
        self.column.addWidget(self.stack)
        self.column.addLayout(beneath)
        self.column.addWidget(self.layers)

    def display(self, now: Estimate) -> None:
        bars = bars_of(now)
        present = {kind for bar in bars for kind, _ in bar.segments}
        self._legend.display([kind for kind in (WEIGHTS, EXPERTS, CONTEXT, POOL, COMPUTE, OVERHEAD) if kind in present])
        self.stack.display(bars)
        self.layers.display(lanes_of(now), now.placement.loads)
        self.pool.display(_about_pool(now))
        self.pool.setVisible(bool(self.pool.text))


def _about_pool(now: Estimate) -> str:
    pool, speed = now.placement.kv_pool, now.speed
    if not (pool and speed):
        return ""
    length = format_tokens(now.placement.limits.request_tokens)
    return (
        f"The pool has {pool.tokens:,} tokens: {pool.max_concurrency:,.1f} requests of {length}. "
        f"This workload fills {speed.cache_share:.0%} of it (dark strip). "
        f"Loading takes about {format_seconds(speed.load_s)}."
    )
