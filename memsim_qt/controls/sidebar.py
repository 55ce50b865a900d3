"""The side panel."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLayout, QScrollArea, QVBoxLayout, QWidget

from memsim.estimate import Estimate
from memsim_qt.controls.engines import ENGINE_CONTROLS, ENGINE_TITLES
from memsim_qt.controls.machine import MachineSection
from memsim_qt.controls.model import ModelSection
from memsim_qt.controls.section import SettingsSection
from memsim_qt.controls.shared import WORKLOAD
from memsim_qt.document import Document

WIDTH = 316


class Sidebar(QScrollArea):
    def __init__(self, document: Document, links: Mapping[str, Sequence[QAction]]) -> None:
        """`links` go beside the headings of "model", "machine" and "engine"."""
        super().__init__()
        self._document, self._links, self._origin = document, links, document.tabs.origin
        model, self.machine = ModelSection(document), MachineSection(document)
        model.offer(links["model"])
        self.machine.offer(links["machine"])
        self._shared = (model, self.machine, SettingsSection("Workload", document, "workload", WORKLOAD))
        self._engines: dict[str, SettingsSection] = {}
        sections = QWidget()
        sections.setObjectName("sections")
        sections.setFixedWidth(WIDTH - 10)  # The scroll bar has its place, so nothing moves when it comes.
        self._column = QVBoxLayout(sections)
        self._column.setContentsMargins(15, 9, 6, 6)
        self._column.setSpacing(13)
        for section in self._shared:
            self._column.addWidget(section)
            section.grew.connect(self._order_focus)
        self._column.addStretch()
        self.setWidget(sections)
        self.setWidgetResizable(True)
        self.setFixedWidth(WIDTH)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName("Settings")

    def display(self, now: Estimate) -> None:
        engine = now.scenario.engine.name
        if self._origin is not self._document.tabs.origin:  # Another scenario was opened: show its model.
            self._origin = self._document.tabs.origin
            self.verticalScrollBar().setValue(0)
        if engine not in self._engines:
            section = SettingsSection(ENGINE_TITLES[engine], self._document, "engine", ENGINE_CONTROLS[engine])
            section.offer(self._links["engine"])
            self._engines[engine] = section
            self._column.insertWidget(2, section)
            section.grew.connect(self._order_focus)
            self._order_focus()
        for name, section in self._engines.items():
            focus = self.window().focusWidget()
            section.setVisible(name == engine)
            if name != engine and focus and section.isAncestorOf(focus):
                self.setFocus()  # Else Qt hands it to whatever comes next, which then looks chosen.
        for each in (*self._shared, self._engines[engine]):
            each.display(now)

    def _order_focus(self) -> None:
        """Tab follows the order in which widgets were built, and many are built only when they are wanted."""
        order_focus(self._column)


def order_focus(layout: QLayout) -> None:
    for earlier, later in pairwise(focusable(layout)):
        QWidget.setTabOrder(earlier, later)


def focusable(layout: QLayout) -> Iterator[QWidget]:
    for index in range(layout.count()):
        item = layout.itemAt(index)
        widget = item.widget() if item else None
        if widget and widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
            yield widget
        elif item and (inner := widget.layout() if widget else item.layout()):
            yield from focusable(inner)
