"""The scenarios that are kept for comparing. Each keeps its letter, from run to run, until it is unpinned."""

from contextlib import suppress

from PySide6.QtCore import QObject, Signal

from memsim.errors import InputError
from memsim.estimate import Estimate, estimate
from memsim.scenario import Scenario
from memsim.sources.store import Shelf

LETTERS = "ABCDE"
NOW = "Now"
_SHELF = Shelf("pins")


class Pins(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.held: dict[str, Estimate] = {}
        for letter in LETTERS:
            with suppress(InputError):  # A pin that this release can't read leaves its letter free.
                if kept := _SHELF.read(letter):
                    self.held[letter] = estimate(Scenario.parse(kept))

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
        try:
            _SHELF.write(letter, answer.scenario.to_json())
        except InputError as error:
            return f"Pinned as {letter}, but only until you quit: {error}"
        return f"Pinned as {letter}. Change anything, and Compare shows the difference."

    def remove(self, letter: str) -> None:
        del self.held[letter]
        with suppress(InputError):  # At worst it is back at the next start.
            _SHELF.remove(letter)
        self.changed.emit()
