"""A few words above the command, on what a tool has just done."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QWidget

from memsim_qt.controls.sidebar import WIDTH
from memsim_qt.document import Document
from memsim_qt.widgets import Label, Link, announce, text_width

WIDEST = 620
ABOVE_THE_COMMAND = 64
LEAST_MS = 3000
MS_A_LETTER = 60


class Toast(QFrame):
    """It goes when there has been time to read it, on a click, or when the scenario changes."""

    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self.setStyleSheet(
            "Toast { background: palette(base); border: 2px solid palette(highlight); border-radius: 10px; }"
        )
        self.words = Label(wrap=True)
        self.undo = Link("Undo")
        self.undo.clicked.connect(document.undo)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        document.changed.connect(self.hide)
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(12, 4, 12, 4)
        self._row.setSpacing(16)
        self._row.addWidget(self.words, 1)
        self._row.addWidget(self.undo)
        self.hide()

    def say(self, words: str, undoable: bool = False) -> None:
        window = self.window()
        self.words.setText(words)
        self.undo.setVisible(undoable)
        longest = max(text_width(line, self.words.font()) for line in words.splitlines())
        self.words.setFixedWidth(min(WIDEST, round(longest) + 4))
        self.words.setFixedHeight(self.words.heightForWidth(self.words.width()))
        self.setFixedSize(self._row.totalSizeHint())
        self.move((WIDTH + window.width() - self.width()) // 2, window.height() - self.height() - ABOVE_THE_COMMAND)
        self.show()
        self.raise_()
        self._timer.start(LEAST_MS + MS_A_LETTER * len(words))
        announce(self, words)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.hide()
