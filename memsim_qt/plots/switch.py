"""A row of buttons that picks one plot."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QHBoxLayout, QWidget

from memsim_qt.widgets import Link


class Switch(QWidget):
    switched = Signal()

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self._group = QButtonGroup(self)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(2)
        for index, name in enumerate(names):
            button = Link(name)
            button.setProperty("segment", True)
            button.setAccessibleName(f"{name} plot")
            button.setAutoDefault(False)
            button.setCheckable(True)
            button.setChecked(index == 0)
            self._group.addButton(button, index)
            row.addWidget(button)
        row.addStretch()
        self._group.idToggled.connect(self._toggle)

    @property
    def last(self) -> QWidget:
        return self._group.buttons()[-1]

    @property
    def index(self) -> int:
        return self._group.checkedId()

    def reset(self) -> None:
        self._group.button(0).setChecked(True)

    def _toggle(self, index: int, checked: bool) -> None:
        if checked:
            self.switched.emit()
