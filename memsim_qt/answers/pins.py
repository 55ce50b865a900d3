"""The scenarios that are kept for comparing. Each keeps its letter until it is unpinned."""

from PySide6.QtCore import QObject, Signal

from memsim.estimate import Estimate

LETTERS = "ABCDE"
NOW = "Now"


class Pins(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.held: dict[str, Estimate] = {}

    def letter_of(self, answer: Estimate) -> str | None:
        return next((letter for letter, pin in self.held.items() if pin.scenario == answer.scenario), None)

    def add(self, answer: Estimate) -> str:
        """Returns what to tell the user."""
        if letter := self.letter_of(answer):
            return f"This is already pinned, as {letter}."
        if not (letter := next((each for each in LETTERS if each not in self.held), None)):
            return f"There is room for {len(LETTERS)} pins. Unpin one in Compare."
        self.held[letter] = answer
        self.changed.emit()
        return f"Pinned as {letter}. Change anything, and Compare shows the difference."

    def remove(self, letter: str) -> None:
        del self.held[letter]
        self.changed.emit()
