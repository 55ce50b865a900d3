"""The manual's pages, and a view that typesets them."""

import re
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QImage,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextLength,
    QTextTable,
)
from PySide6.QtWidgets import QTextBrowser

from memsim_data import FOLDER
from memsim_qt.theme import current_theme, font

PAGE_ORDER = (
    *("window", "answers", "examples", "glossary"),
    *("models", "importing-models", "machines", "commands-and-logs", "calibration", "scenarios"),
    *("ollama", "llama-server", "vllm", "memory", "speed", "accuracy", "advice"),
    *("installing", "performance", "architecture"),
)
IMAGE_WIDTH = 660
MARGIN = 18


class ManualPage(NamedTuple):
    name: str
    title: str
    text: str


def manual_folder() -> Path:
    """A checkout has the pages in docs/, and a build copies them beside the data."""
    return FOLDER.parent.parent / "docs" if FOLDER.parent.name == "resources" else FOLDER / "manual"


def manual_pages() -> list[ManualPage]:
    pages = []
    for path in (FOLDER / "glossary.md", *manual_folder().glob("*.md")):
        text = path.read_text(encoding="utf-8")
        pages.append(ManualPage(path.stem, text.partition("\n")[0].lstrip("# ").replace("`", ""), text))
    order = {name: index for index, name in enumerate(PAGE_ORDER)}
    return sorted(pages, key=lambda page: (order.get(page.name, len(order)), page.title.lower()))


class ManualView(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("Page")
        self.setFont(font(13))

    def display(self, page: ManualPage) -> None:
        document = self.document()
        document.setMarkdown(page.text, QTextDocument.MarkdownFeature.MarkdownDialectGitHub)
        document.setDocumentMargin(MARGIN)
        cursor = QTextCursor(document)
        cursor.beginEditBlock()
        self._space_paragraphs()
        for frame in document.rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                _rule(frame)
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)

    def go_to(self, anchor: str) -> None:
        """To the heading that GitHub would give this anchor."""
        block = self.document().begin()
        while block.isValid():
            slug = re.sub(r"[^\w\- ]", "", block.text().lower()).replace(" ", "-")
            if block.blockFormat().headingLevel() and slug == anchor:
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.verticalScrollBar().setValue(round(top))
                return
            block = block.next()

    def _space_paragraphs(self) -> None:
        block = self.document().begin()
        while block.isValid():
            cursor, style = QTextCursor(block), block.blockFormat()
            if style.headingLevel():
                style.setTopMargin(18 if block.position() else 0)
                style.setBottomMargin(6)
            elif style.hasProperty(QTextFormat.Property.BlockCodeLanguage):
                style.setBackground(QColor(current_theme().window))
                style.setNonBreakableLines(False)
            elif not cursor.currentTable():
                style.setBottomMargin(8)
            cursor.setBlockFormat(style)
            block = block.next()

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        image = QImage(str(manual_folder() / QUrl(name).path()))
        if image.isNull():
            return None
        ratio = self.devicePixelRatio()
        width = round(min(IMAGE_WIDTH, image.width()) * ratio)
        image = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        image.setDevicePixelRatio(ratio)
        return image


def _rule(table: QTextTable) -> None:
    style = table.format()
    style.setBorderCollapse(True)
    style.setBorder(0)
    style.setCellPadding(5)
    style.setTopMargin(4)
    style.setBottomMargin(10)
    style.setWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
    table.setFormat(style)
    for row, column in product(range(table.rows()), range(table.columns())):
        cell = table.cellAt(row, column)
        line = cell.format().toTableCellFormat()
        line.setBottomBorder(1)
        line.setBottomBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
        line.setBottomBorderBrush(QColor(current_theme().border))
        cell.setFormat(line)
