"""The box of a list that is too long to scroll."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QKeyEvent

from memsim_qt.controls.choice import Choice

if TYPE_CHECKING:
    from memsim_qt.controls.search import SearchPopup


class SearchChoice(Choice):
    """Opens a search, on a click or on the first letter typed."""

    def showPopup(self) -> None:
        self._search()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.text().isalnum():
            self._search().query.setText(event.text())
        else:
            super().keyPressEvent(event)

    def _search(self) -> "SearchPopup":
        from memsim_qt.controls.search import SearchPopup  # Not needed for the first frame.

        popup = SearchPopup(self, self.options(), self.currentText())
        popup.chosen.connect(self.chosen)
        popup.typed.connect(self.typed)
        return popup
