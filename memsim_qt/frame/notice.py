"""A note under the side panel. It waits to be read, and is in the way of nothing."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout, QVBoxLayout

from memsim_qt.widgets import LEFT, Label, Link, tooltip

LONGEST = 330  # Characters; the tooltip has the rest.


def _always() -> bool:
    return True


class Notice(QFrame):
    dismissed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Notice")
        self.text = Label(wrap=True)
        self._offer = Link("")
        self._holds: Callable[[], bool] = _always
        self._act: Callable[[], object] = _always
        self._offer.clicked.connect(self._accept)
        close = Link("×")
        close.setObjectName("dismiss")
        close.setAccessibleName("Dismiss")
        close.clicked.connect(self.hide)
        close.clicked.connect(self.dismissed)
        row = QHBoxLayout(self)
        row.setContentsMargins(15, 6, 8, 6)
        row.addLayout(column := QVBoxLayout(), 1)
        row.addWidget(close, 0, Qt.AlignmentFlag.AlignTop)
        column.setSpacing(0)
        column.addWidget(self.text)
        column.addWidget(self._offer, 0, LEFT)
        self.hide()

    def tell(
        self, text: str, holds: Callable[[], bool] = _always, offer: str = "", act: Callable[[], object] = _always
    ) -> None:
        """It goes by itself once `holds` is false."""
        self.text.setText(text if len(text) <= LONGEST else text[:LONGEST] + "…")
        self.text.setToolTip(tooltip(text) if len(text) > LONGEST else "")
        self._offer.setText(offer)
        self._offer.setVisible(bool(offer))
        self._holds, self._act = holds, act
        self.setVisible(holds())

    def review(self) -> None:
        if not self._holds():
            self.hide()

    def _accept(self) -> None:
        self.hide()
        self._act()
