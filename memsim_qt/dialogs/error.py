"""What an unexpected error shows."""

from pathlib import Path

from PySide6.QtWidgets import QApplication, QWidget

from memsim_qt.dialogs.dialog import Dialog
from memsim_qt.dialogs.parts import TextBox


class ErrorDialog(Dialog):
    def __init__(self, parent: QWidget, details: str, log: Path | None) -> None:
        about = "This is a fault in MemSim. Your scenario is safe, and you can go on. The details help to fix it."
        super().__init__(parent, "Something went wrong", about + (f"\nThey are also in {log}" if log else ""), 680)
        self.details = TextBox("Details")
        self.details.setPlainText(details)
        self.details.setReadOnly(True)
        self.body.addWidget(self.details)
        self.add_button("Copy details", lambda: QApplication.clipboard().setText(details), aside=True, closes=False)
        self.add_button("Go on", default=True).setFocus()
