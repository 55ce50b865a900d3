"""The application object."""

import sys
from pathlib import Path

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from memsim_data import FOLDER


class Application(QApplication):
    opened = Signal(Path)  # macOS sends a double-clicked file as an event, not as an argument.

    def __init__(self) -> None:
        super().__init__(sys.argv[:1])
        self.setApplicationName("MemSim")
        self.setWindowIcon(QIcon(str(FOLDER / "icon.svg")))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.opened.emit(Path(event.file()))
            return True
        return super().event(event)
