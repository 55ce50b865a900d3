"""The main window: the controls on the left, and a tab for each engine's answer."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QMainWindow,
    QMessageBox,
    QScrollArea,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from memsim.estimate import Estimate
from memsim_qt.controls.engines import ENGINE_TITLES
from memsim_qt.controls.sidebar import Sidebar
from memsim_qt.document import Document
from memsim_qt.page import Page

SIZE = QSize(1366, 800)
FRAME = QSize(0, 40)  # Room for the title bar.


class Window(QMainWindow):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.sidebar = Sidebar(document)
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Engine")
        for title in ENGINE_TITLES.values():
            holder = QScrollArea(widgetResizable=True)
            holder.setFrameShape(QFrame.Shape.NoFrame)
            holder.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.tabs.addTab(holder, title)
        answer = QVBoxLayout()
        answer.setContentsMargins(12, 4, 12, 10)
        answer.addWidget(self.tabs)
        self.setCentralWidget(central := QWidget())
        row = QHBoxLayout(central)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        row.addWidget(self.sidebar)
        row.addLayout(answer)
        self.setWindowTitle("MemSim")
        self.setMinimumSize(1180, 480)
        self.resize(SIZE.boundedTo(self.screen().availableSize() - FRAME))
        self._display(document.estimate)
        central.setFocus()  # No control starts out looking chosen.
        document.changed.connect(self._display)
        self.tabs.currentChanged.connect(self._select_tab)

    @property
    def page(self) -> Page:
        """The current tab's page, which is built when it is first wanted."""
        holder = self.tabs.currentWidget()
        assert isinstance(holder, QScrollArea)
        if not isinstance(page := holder.widget(), Page):
            holder.setWidget(page := Page(self.document))
        return page

    def report(self, title: str, message: str) -> None:
        box = QMessageBox(QMessageBox.Icon.Warning, title, message, parent=self)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()

    def _select_tab(self, index: int) -> None:
        self.document.select_engine(list(ENGINE_TITLES)[index])

    def _display(self, now: Estimate) -> None:
        self.tabs.setCurrentIndex(list(ENGINE_TITLES).index(now.scenario.engine.name))
        self.sidebar.display(now)
        self.page.display(now)
