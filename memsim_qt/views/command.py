"""What to type."""

from PySide6.QtCore import QSizeF, Qt, QTimer
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QHBoxLayout, QPlainTextEdit, QPushButton

from memsim.estimate import Estimate
from memsim_qt.theme import font
from memsim_qt.widgets import Card

MOST_LINES = 4  # A longer command scrolls.
COPIED_MS = 1500


class CommandCard(Card):
    def __init__(self) -> None:
        super().__init__()
        fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        fixed.setPixelSize(12)
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setAccessibleName("Launch command")
        self.text.setFont(fixed)
        self.text.document().setDocumentMargin(1)
        self.text.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.copy = QPushButton("Copy")
        self.copy.setObjectName("copy")
        self.copy.setAccessibleName("Copy the launch command")
        self.copy.setFont(font(bold=True))
        self.copy.setFixedWidth(68)
        self.copy.setCursor(Qt.CursorShape.PointingHandCursor)
        self.copy.clicked.connect(self._copy)
        self._command = ""
        self._copied = QTimer(self, singleShot=True, interval=COPIED_MS)
        self._copied.timeout.connect(self._offer_copy)
        row = QHBoxLayout()
        row.setSpacing(12)
        row.addWidget(self.text, 1)
        row.addWidget(self.copy)
        self.column.setContentsMargins(14, 6, 10, 6)
        self.column.addLayout(row)
        self._fit(QSizeF(0, 1))

    def display(self, now: Estimate) -> None:
        if now.placement.command != self._command:
            self._command = now.placement.command
            self.text.setPlainText(self._command)
            self._offer_copy()

    def _fit(self, size: QSizeF) -> None:
        lines = min(MOST_LINES, int(size.height()))  # A plain text layout measures its height in lines.
        self.text.setFixedHeight(lines * (self.text.fontMetrics().lineSpacing() + 1) + 4)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self._command)
        self.copy.setText("Copied")
        self._copied.start()

    def _offer_copy(self) -> None:
        self.copy.setText("Copy")
