"""A dialog that lists things to use, and perhaps to remove."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from memsim_qt.dialogs.dialog import Dialog
from memsim_qt.dialogs.parts import Rows
from memsim_qt.widgets import Label

Item = TypeVar("Item")
LIST_HEIGHT = 230


class Picker(Dialog, Generic[Item]):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        about: str,
        rows: Rows,
        listing: Callable[[], Sequence[tuple[Item, Sequence[str]]]],
        use: Callable[[Item], object],
        nothing: str = "",
        remove: Callable[[Item], object] | None = None,
    ) -> None:
        super().__init__(parent, title, about, width=580)
        self.rows, self._listing = rows, listing
        self._items: list[Item] = []
        self._nothing = Label(nothing, tone="muted", wrap=True)
        self._nothing.setObjectName("nothing")
        self._nothing.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for widget in (rows, self._nothing):
            widget.setMinimumHeight(LIST_HEIGHT)
            self.body.addWidget(widget, 1)
        self.add_button("Close")
        self.use_button = self.add_button("Use", lambda: use(self._items[rows.row]), default=True)
        self._needing_items = [self.use_button]
        if remove:
            self._needing_items.append(
                self.add_button("Remove", lambda: self._remove(remove), aside=True, closes=False)
            )
        rows.itemDoubleClicked.connect(self.use_button.click)
        self.refresh()

    def refresh(self, current: int = 0) -> None:
        listed = self._listing()
        self._items = [item for item, _ in listed]
        self.rows.display([cells for _, cells in listed], current)
        self.rows.setVisible(bool(listed))
        self._nothing.setVisible(not listed)
        for button in self._needing_items:
            button.setEnabled(bool(listed))

    def _remove(self, remove: Callable[[Item], object]) -> None:
        row = self.rows.row

        def confirmed() -> None:
            remove(self._items[row])
            self.refresh(row)

        name = self.rows.currentIndex().siblingAtColumn(0).data()
        question = Dialog(self, "Remove it from the list?", f"MemSim forgets {name}. No file of yours is deleted.")
        question.add_button("Cancel", default=True)
        question.add_button("Remove", confirmed)
        question.open()
