"""The lists in the help card: the suggestions, and the longest contexts."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from memsim.units import format_tokens
from memsim_qt.theme import font
from memsim_qt.views.suggestion import WAITING_HEIGHT, SuggestionButton, lay_out
from memsim_qt.widgets import Label, Link, tooltip

if TYPE_CHECKING:
    from memsim_qt.answers.jobs.helping import Help, Suggestion
    from memsim_qt.answers.jobs.parcels import Parcel

MOST_ROWS = 5
WAITING_ROWS = 3
MOST_SPARE = 14


class Suggestions(QWidget):
    """As many as fit, a page at a time."""

    chosen = Signal(object)

    def __init__(self, more: Link) -> None:
        super().__init__()
        self._more = more
        self._all: Sequence[Suggestion | None] = ()
        self._first = self._next = 0
        self.message = Label(tone="muted", wrap=True)
        self.message.setParent(self)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.buttons = [SuggestionButton() for _ in range(MOST_ROWS)]
        for button in self.buttons:
            button.setParent(self)
            button.clicked.connect(self._choose)
        more.clicked.connect(self._turn_page)

    def display(self, suggestions: "Sequence[Suggestion | None]", otherwise: str = "") -> None:
        self._all, self._first = suggestions, 0
        self.message.setText(otherwise)
        self.message.setVisible(not suggestions)
        self._arrange()

    def _fitting(self, with_how: bool) -> list[int]:
        """The heights of the rows that fit on this page. The first always does."""
        ahead = self._all[self._first : self._first + MOST_ROWS]
        heights = [lay_out(each, self.width(), with_how)[1] if each else WAITING_HEIGHT for each in ahead]
        return heights[: max(1, bisect_right(list(accumulate(heights)), self.height()))]

    def _arrange(self) -> None:
        """The settings' real names are shown too, unless that would cost one of the first three rows."""
        with_how = len(self._fitting(True)) >= min(WAITING_ROWS, len(self._fitting(False)))
        heights = self._fitting(with_how)
        spare = min(MOST_SPARE, max(0, self.height() - sum(heights)) // max(1, len(heights)))
        self.message.setGeometry(self.rect())
        top = 0
        for row, button in enumerate(self.buttons):
            height = heights[row] if row < len(heights) else 0
            button.setGeometry(0, top, self.width(), height + spare)
            button.display(self._all[self._first + row] if height else None, with_how)
            button.setVisible(bool(height))
            top += height + spare
        self._next = self._first + len(heights)
        left = len(self._all) - self._next
        self._more.setText(f"{left} more ›" if left else "Back to the best")
        self._more.setVisible(len(heights) < len(self._all) and self._all[0] is not None)

    def _turn_page(self) -> None:
        self._first = self._next % len(self._all)
        self._arrange()

    def _choose(self) -> None:
        if isinstance(button := self.sender(), SuggestionButton) and button.suggestion:
            self.chosen.emit(button.suggestion.scenario)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()


class Longest(QWidget):
    """The longest context that stays on the GPU, and the longest that loads. A click sets either."""

    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._scenarios: dict[object, Parcel] = {}
        self._caption = Label(pixels=11, tone="muted")
        self.on_gpu, self.loads = Link(""), Link("")
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(8)
        row.addWidget(self._caption)
        for link, meaning in ((self.on_gpu, "stays wholly on the GPU"), (self.loads, "loads")):
            link.setFont(font(11))
            link.setToolTip(tooltip(f"Give each request the longest context that {meaning}"))
            link.clicked.connect(self._choose)
            row.addWidget(link)
        row.addStretch()
        self.setFixedHeight(20)

    def display(self, found: "Help | None", divided: bool = False) -> None:
        on_gpu, loads = (found.on_gpu, found.loads) if found else (None, None)
        caption = "Longest context" + " per slot" * divided
        caption += " that loads" * bool(loads and not on_gpu)
        self._caption.setText("A shorter context won't make it load." if found and not loads else f"{caption}:")
        longer = None if on_gpu and loads and loads.tokens == on_gpu.tokens else loads
        for link, longest, words in (
            (self.on_gpu, on_gpu, "all on GPU"),
            (self.loads, longer, "partly in RAM" if on_gpu else ""),
        ):
            link.setVisible(longest is not None)
            if longest:
                link.setText(f"{format_tokens(longest.tokens)} {words}".strip())
                self._scenarios[link] = longest.scenario

    def _choose(self) -> None:
        self.chosen.emit(self._scenarios[self.sender()])
