"""The main window: the controls on the left, and a tab for each engine's answer."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QHBoxLayout, QMainWindow, QStackedWidget, QTabWidget, QVBoxLayout, QWidget

from memsim.errors import InputError
from memsim.estimate import Estimate
from memsim_qt.answers.actions import AnswerActions
from memsim_qt.controls.choice import Choice
from memsim_qt.controls.engines import ENGINE_TITLES
from memsim_qt.controls.sidebar import WIDTH, Sidebar
from memsim_qt.document import Document
from memsim_qt.frame.commands import Commands
from memsim_qt.frame.files import Files
from memsim_qt.frame.menus import Menus
from memsim_qt.frame.notice import Notice
from memsim_qt.frame.session import Session
from memsim_qt.page import Page
from memsim_qt.widgets import ActionLink

if TYPE_CHECKING:
    from memsim_qt.frame.intake import Intake

SIZE = QSize(1366, 820)
FRAME = QSize(0, 40)  # Room for the title bar.
REMEMBER_MS = 1000  # The state is written this long after the last edit.


class Window(QMainWindow):
    def __init__(self, document: Document, session: Session | None = None) -> None:
        super().__init__()
        self.document, self.session = document, session or Session()
        self.answers = AnswerActions(self, document)
        self.files, self.commands, self.notice = Files(self), Commands(self), Notice()
        self._menus = Menus(self)
        self.sidebar = Sidebar(document, self._menus.links)
        self.tabs = _engine_tabs([ActionLink(action) for action in self.answers.tools])
        self._remember_soon = QTimer(self, singleShot=True, interval=REMEMBER_MS)
        self._remember_soon.timeout.connect(self.remember)
        self._may_close = False
        self._lay_out()
        self.setAcceptDrops(True)
        self._display(document.estimate)
        document.changed.connect(self._display)
        self.tabs.currentChanged.connect(self.select_tab)

    def _lay_out(self) -> None:
        self.setCentralWidget(central := QWidget())
        row = QHBoxLayout(central)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        row.addLayout(side := QVBoxLayout())
        side.addWidget(self.sidebar, 1)
        side.addWidget(self.notice)
        self.notice.setFixedWidth(WIDTH)
        row.addLayout(answer := QVBoxLayout())
        answer.setContentsMargins(12, 0, 12, 8)
        answer.addWidget(self.tabs)
        self.setMinimumSize(1180, 480)
        self.resize(SIZE.boundedTo(self.screen().availableSize() - FRAME))
        self.restoreGeometry(QByteArray.fromBase64(self.session.geometry.encode()))
        central.setFocus()  # No control starts out looking chosen.

    @property
    def page(self) -> Page:
        """The current tab's page, which is built when it is first wanted."""
        holder = self.tabs.currentWidget()
        assert isinstance(holder, QStackedWidget)
        if not isinstance(page := holder.currentWidget(), Page):
            holder.addWidget(page := Page(self.document))
        return page

    @cached_property
    def intake(self) -> "Intake":
        from memsim_qt.frame.intake import Intake  # It brings in all the readers.

        return Intake(self)

    def open_path(self, path: Path) -> None:
        self.intake.take_path(path)

    def report(self, title: str, message: str) -> None:
        from memsim_qt.dialogs.dialog import Message

        Message(self, title, message).open()

    def remember(self) -> bool:
        """Writes the state for the next start, and says whether it could."""
        self._remember_soon.stop()
        self.session.geometry = bytes(self.saveGeometry().toBase64().data()).decode()
        try:
            self.session.save(self.document.tabs)
        except InputError as error:
            self.notice.tell(f"This state won't come back at the next start: {error}.")
            return False
        return True

    def display_state(self) -> None:
        path, scenario = self.document.tabs.origin.path, self.document.scenario
        name = path.name if path else f"{scenario.model.name[:80]} {scenario.quant}"
        self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – MemSim")
        self.setWindowModified(bool(path) and self.document.tabs.modified)
        self._menus.display()
        self.notice.review()
        self._remember_soon.start()

    def select_tab(self, index: int) -> None:
        name = list(ENGINE_TITLES)[index]
        if name != self.document.scenario.engine.name and isinstance(self.focusWidget(), Choice):
            self.sidebar.setFocus()  # Enters what is being typed, while it still belongs to this engine.
        self.document.select_engine(name)

    def _display(self, now: Estimate) -> None:
        self.display_state()
        self.tabs.setCurrentIndex(list(ENGINE_TITLES).index(now.scenario.engine.name))
        self.sidebar.display(now)
        self.page.display(now)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.setDropAction(Qt.DropAction.CopyAction)  # A move would have the source delete its own.
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.intake.take(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        is_remembered = self.remember()
        event.setAccepted(self._may_close or not self.files.ask_before_closing(is_remembered, self._close_for_good))

    def _close_for_good(self) -> None:
        self._may_close = True
        self.close()


def _engine_tabs(links: list[ActionLink]) -> QTabWidget:
    tabs = QTabWidget()
    tabs.setAccessibleName("Engine")
    tabs.tabBar().setAccessibleName("Engine")
    for title in ENGINE_TITLES.values():
        tabs.addTab(QStackedWidget(), title)
    row = QHBoxLayout(corner := QWidget())
    row.setContentsMargins(0, 0, 4, 6)
    row.setSpacing(18)
    for link in links:
        row.addWidget(link)
    tabs.setCornerWidget(corner)
    return tabs
