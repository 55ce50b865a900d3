"""The manual and the glossary, from files that come with the app."""

from pathlib import PurePosixPath

from PySide6.QtCore import QEvent, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QKeySequence, QShortcut, QTextCursor
from PySide6.QtWidgets import QDialog, QHBoxLayout, QListWidget, QVBoxLayout, QWidget

from memsim_qt.dialogs.manual import ManualView, manual_pages
from memsim_qt.dialogs.parts import Field
from memsim_qt.widgets import Label


class HelpDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("MemSim Help")
        self._pages = manual_pages()
        self.search = Field("Search the manual", placeholder="Search")
        self._nothing = Label("No page has that.", tone="muted")
        self.contents = QListWidget()
        self.contents.setAccessibleName("Pages")
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.view = ManualView()
        row = QHBoxLayout(self)
        row.setContentsMargins(12, 12, 0, 12)
        row.addLayout(side := QVBoxLayout())
        row.addWidget(self.view, 1)
        for widget in (self.search, self._nothing, self.contents):
            widget.setFixedWidth(220)
            side.addWidget(widget)
        self._nothing.hide()
        self.ensurePolished()
        self.contents.addItems([page.title for page in self._pages])
        self.setTabOrder(self.contents, self.view)
        self.resize(980, min(720, self.screen().availableSize().height() - 80))
        self.contents.currentRowChanged.connect(self._display)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._find_next)
        self.view.anchorClicked.connect(self._follow)
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self.search.setFocus)

    def show_page(self, name: str) -> None:
        self.search.clear()
        names = [page.name for page in self._pages]
        self.contents.setCurrentRow(names.index(name) if name in names else max(0, self.contents.currentRow()))

    def _display(self) -> None:
        self.view.display(self._pages[self.contents.currentRow()])
        self.view.find(self.search.text())

    def _filter(self, query: str) -> None:
        rows = [row for row, page in enumerate(self._pages) if query.lower() in page.text.lower()]
        for row in range(len(self._pages)):
            self.contents.setRowHidden(row, row not in rows)
        self._nothing.setVisible(not rows)
        if rows and self.contents.currentRow() not in rows:
            self.contents.setCurrentRow(rows[0])
        self._find_first()

    def _find_first(self) -> None:
        self.view.moveCursor(QTextCursor.MoveOperation.Start)
        self.view.find(self.search.text())

    def _find_next(self) -> None:
        if not self.view.find(self.search.text()):
            self._find_first()

    def _follow(self, link: QUrl) -> None:
        if link.scheme() == "https":
            QDesktopServices.openUrl(link)
        else:
            self.show_page(PurePosixPath(link.path()).stem)
            self.view.go_to(link.fragment())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            self._display()  # A page holds the colours that it was set in.
        super().changeEvent(event)
