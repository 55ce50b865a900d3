"""The lists in the help card: the suggestions, and the longest contexts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from memsim.units import format_tokens
from memsim_qt.theme import font
from memsim_qt.views.suggestion import LEAST_HEIGHT, SuggestionButton
from memsim_qt.widgets import Label, Link, tooltip

if TYPE_CHECKING:
    from memsim_qt.answers.jobs.helping import Help, Suggestion
    from memsim_qt.answers.jobs.parcels import Parcel

MOST_ROWS = 5
WAITING_ROWS = 3
ROOMY_HEIGHT = 60


class Suggestions(QWidget):
    """As many as fit, a page at a time."""

    chosen = Signal(object)

    def __init__(self, more: Link) -> None:
        super().__init__()
        self._more = more
        self._all: Sequence[Suggestion | None] = ()
        self._first = 0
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

    @property
    def _rows(self) -> int:
        fit = max(min(WAITING_ROWS, self.height() // LEAST_HEIGHT), self.height() // ROOMY_HEIGHT)
        return min(max(1, fit), MOST_ROWS)

    def _arrange(self) -> None:
        page = self._all[self._first : self._first + self._rows]
        height = min(self.height() // self._rows, ROOMY_HEIGHT + 8)
        self.message.setGeometry(self.rect())
        for row, button in enumerate(self.buttons):
            button.setGeometry(0, row * height, self.width(), height)
            button.display(page[row] if row < len(page) else None)
            button.setVisible(row < len(page))
        left = len(self._all) - self._first - len(page)
        self._more.setText(f"{left} more ›" if left else "Back to the best")
        self._more.setVisible(len(page) < len(self._all) and self._all[0] is not None)

    def _turn_page(self) -> None:
        self._first = self._first + self._rows if self._first + self._rows < len(self._all) else 0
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
        row.setSpacing(10)
        row.addWidget(self._caption)
        for link, meaning in ((self.on_gpu, "stays wholly on the GPU"), (self.loads, "loads")):
            link.setFont(font(11))
            link.setToolTip(tooltip(f"Give each request the longest context that {meaning}"))
            link.clicked.connect(self._choose)
            row.addWidget(link)
        row.addStretch()
        self.setFixedHeight(20)

    def display(self, found: "Help | None") -> None:
        on_gpu, loads = (found.on_gpu, found.loads) if found else (None, None)
        nothing = " none loads." if found and not loads else " none all on GPU," if found and not on_gpu else ""
        self._caption.setText(f"Longest context:{nothing}")
        for link, longest, words in ((self.on_gpu, on_gpu, "all on GPU"), (self.loads, loads, "loads")):
            link.setVisible(longest is not None)
            if longest:
                link.setText(f"{format_tokens(longest.tokens)} {words}")
                self._scenarios[link] = longest.scenario

    def _choose(self) -> None:
        self.chosen.emit(self._scenarios[self.sender()])
