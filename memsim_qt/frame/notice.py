"""A note under the side panel. It waits to be read, and is in the way of nothing."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout, QVBoxLayout

from memsim_qt.widgets import LEFT, Label, Link, tooltip

LONGEST = 330  # Characters; the tooltip has the rest.


class Notice(QFrame):
    dismissed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Notice")
        self.text = Label(wrap=True)
        self._offer, self._act = Link(""), _nothing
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

    def tell(self, text: str, offer: str = "", act: Callable[[], None] | None = None) -> None:
        self.text.setText(text if len(text) <= LONGEST else text[:LONGEST] + "…")
        self.text.setToolTip(tooltip(text) if len(text) > LONGEST else "")
        self._offer.setText(offer)
        self._offer.setVisible(bool(offer))
        self._act = act or _nothing
        self.show()

    def _accept(self) -> None:
        self.hide()
        self._act()


def _nothing() -> None:
    pass
