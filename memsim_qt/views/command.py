"""What to type."""

from PySide6.QtCore import QRegularExpression, Qt, QTimer
from PySide6.QtGui import QFontDatabase, QGuiApplication, QResizeEvent, QTextDocument
from PySide6.QtWidgets import QHBoxLayout, QPlainTextEdit, QPushButton, QTextEdit

from memsim.estimate import Estimate
from memsim_qt.theme import font, translucent
from memsim_qt.views.bars import CONTEXT
from memsim_qt.widgets import Card, Label, tooltip

MOST_LINES = 4  # A longer command scrolls.
COPIED_MS = 1500
EXACT_CASE = QTextDocument.FindFlag.FindCaseSensitively
PLACEHOLDER = QRegularExpression(r"PATH_TO[^\s']*|(?<=hf\.co/)PUBLISHER")


class CommandText(QPlainTextEdit):
    """As tall as its text."""

    def __init__(self, most_lines: float) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self._most_lines = most_lines
        fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        fixed.setPixelSize(12)
        self.setFont(fixed)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Launch command")
        self.document().setDocumentMargin(0)

    def display(self, command: str) -> None:
        self.setPlainText(command)
        self._mark_placeholders()
        self._fit()

    def _mark_placeholders(self) -> None:
        marks: list[QTextEdit.ExtraSelection] = []
        found = self.document().find(PLACEHOLDER, 0, EXACT_CASE)
        while not found.isNull():
            marks.append(mark := QTextEdit.ExtraSelection())
            mark.cursor = found
            mark.format.setBackground(translucent(CONTEXT.colour, 0.3))
            found = self.document().find(PLACEHOLDER, found, EXACT_CASE)
        self.setExtraSelections(marks)

    def _fit(self) -> None:
        document = self.document()
        blocks = [document.findBlockByNumber(number) for number in range(document.blockCount())]
        height = sum(self.blockBoundingRect(block).height() for block in blocks)
        line = height / max(1, document.lineCount())
        self.setFixedHeight(round(min(height, self._most_lines * line)) + 2)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()


class CommandCard(Card):
    def __init__(self, most_lines: float = MOST_LINES) -> None:
        super().__init__()
        self.text = CommandText(most_lines)
        self.hint = Label("Replace the marked part", 11, tone="caution")
        self.hint.setToolTip(tooltip("MemSim doesn't know where your copy of the model is, or who publishes it"))
        self.copy = QPushButton("Copy")
        self.copy.setObjectName("copy")
        self.copy.setAccessibleName("Copy the launch command")
        self.copy.setFont(font(bold=True))
        self.copy.setFixedSize(68, 26)
        self.copy.setStyleSheet("padding: 0")
        self.copy.setCursor(Qt.CursorShape.PointingHandCursor)
        self.copy.clicked.connect(self._copy)
        self._command = ""
        self._copied = QTimer(self, singleShot=True, interval=COPIED_MS)
        self._copied.timeout.connect(self._offer_copy)
        row = QHBoxLayout()
        row.setSpacing(12)
        row.addWidget(self.text, 1)
        row.addWidget(self.hint)
        row.addWidget(self.copy)
        self.column.setContentsMargins(14, 6, 10, 6)
        self.column.addLayout(row)

    def display(self, now: Estimate) -> None:
        if now.placement.command != self._command:
            self._command = now.placement.command
            self.text.display(self._command)
            self.hint.setVisible(bool(self.text.extraSelections()))
            self._offer_copy()

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self._command)
        self.copy.setText("Copied")
        self._copied.start()

    def _offer_copy(self) -> None:
        self.copy.setText("Copy")
