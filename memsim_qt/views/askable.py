"""A painted widget whose parts can be asked how they were worked out, by a click or from the keyboard."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from memsim.estimate import Estimate
from memsim.working import Working
from memsim_qt.widgets import Painted, announce

ASK = "How was this worked out?"
STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1}
PRESSES = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)


class Question(NamedTuple):
    title: str
    value: str
    meaning: str
    working: Callable[[Estimate], Working]


class Spot(NamedTuple):
    box: QRectF
    question: Question


class Askable(Painted):
    asked = Signal(object, QRect)  # The question, and where its spot is on the screen.

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._hovered: int | None = None
        self._chosen = 0
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def spots(self) -> list[Spot]:
        raise NotImplementedError

    def lit(self) -> Spot | None:
        """The spot under the pointer, or the one that the keyboard is on."""
        if self._hovered is None and not self.hasFocus():
            return None
        spots = self.spots()
        return spots[(self._chosen if self._hovered is None else self._hovered) % len(spots)] if spots else None

    def explain(self, position: QPointF) -> str:
        if (index := self._index_at(position)) is None:
            return ""
        question = self.spots()[index].question
        return f"{question.title}: {question.value}\n{question.meaning}\nClick: {ASK.lower()}"

    def _index_at(self, position: QPointF) -> int | None:
        return next((index for index, spot in enumerate(self.spots()) if spot.box.contains(position)), None)

    def _hover(self, index: int | None) -> None:
        if index != self._hovered:
            self._hovered = index
            self.setCursor(Qt.CursorShape.ArrowCursor if index is None else Qt.CursorShape.PointingHandCursor)
            self.update()

    def _ask(self) -> None:
        if spot := self.lit():
            box = spot.box.toRect()
            self.asked.emit(spot.question, QRect(self.mapToGlobal(box.topLeft()), box.size()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self._index_at(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._hover(self._index_at(event.position()))
        if event.button() == Qt.MouseButton.LeftButton and self._hovered is not None:
            self._ask()
            self._hover(None)  # The popup takes the pointer, so its leaving is never heard of.

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._hover(None)
        if step := STEPS.get(Qt.Key(event.key())):
            self._chosen += step
            self.update()
            if spot := self.lit():
                announce(self, f"{spot.question.title}: {spot.question.value}")
        elif event.key() in PRESSES:
            self._ask()
        else:
            super().keyPressEvent(event)
