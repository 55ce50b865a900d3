"""Asks where, and saves there."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QBuffer, QIODevice, QSaveFile, Qt, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QFileDialog, QWidget

from memsim.advice.export import Cell, to_csv

KINDS = {"png": "PNG picture", "csv": "CSV table", "md": "Markdown"}


class SaveDialog(QFileDialog):
    """It holds the content as it was when the user asked. A failed save leaves an older file whole."""

    reported = Signal(str)

    def __init__(self, parent: QWidget, name: str, content: bytes) -> None:
        super().__init__(parent, "Save")
        suffix = name.rpartition(".")[2]
        self._content = content
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        self.setNameFilter(f"{KINDS[suffix]} (*.{suffix})")
        self.setDefaultSuffix(suffix)
        self.selectFile(name)
        self.fileSelected.connect(self._write)

    def _write(self, path: str) -> None:
        file = QSaveFile(path)
        saved = file.open(QIODevice.OpenModeFlag.WriteOnly) and file.write(self._content) >= 0 and file.commit()
        self.reported.emit(f"Saved {path}" if saved else f"Can't save {path}: {file.errorString()}")


def as_csv(rows: Iterable[Sequence[Cell]]) -> bytes:
    return to_csv(rows).encode("utf-8-sig")


def as_png(picture: QPixmap) -> bytes:
    buffer = QBuffer()
    picture.save(buffer, "PNG")
    return bytes(buffer.data().data())
