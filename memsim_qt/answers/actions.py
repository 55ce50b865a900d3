"""The tools and exports, as actions. What they open is imported when it is first wanted."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow

from memsim_qt.document import Document

if TYPE_CHECKING:
    from memsim_qt.answers.toolbox import Toolbox


class AnswerActions(QObject):
    def __init__(self, window: QMainWindow, document: Document) -> None:
        super().__init__(window)
        self._window, self._document = window, document
        self.tools = [
            self._tool("tune", "&Best settings", "Ctrl+B", "Set the fastest options for this model and workload"),
            self._tool("shortlist", "&What runs here?", "Ctrl+1", "List the models and quants that suit this machine"),
            self._tool("size", "&Size a deployment", "Ctrl+2", "Find the fewest GPUs that serve these users"),
            self._tool("compare", "&Compare", "Ctrl+3", "See pinned scenarios beside this one"),
            self._tool("pin", "&Pin", "Ctrl+D", "Keep this scenario, to compare others with it"),
        ]
        self.export = [
            self._action("Save &picture…", "Ctrl+E", "The answer as PNG", lambda: self.toolbox.exports.save_picture()),
            self._action("Save &curve…", "", "The plot's figures as CSV", lambda: self.toolbox.exports.save_curve()),
            self._action("Save &summary…", "", "The answer as Markdown", lambda: self.toolbox.exports.save_summary()),
            self._action("Copy p&icture", "", "The answer as an image", lambda: self.toolbox.exports.copy_picture()),
            self._action(
                "Copy su&mmary", "Ctrl+M", "The answer as Markdown", lambda: self.toolbox.exports.copy_summary()
            ),
        ]

    @cached_property
    def toolbox(self) -> "Toolbox":
        from memsim_qt.answers.toolbox import Toolbox

        return Toolbox(self._window, self._document)

    def show(self, name: str) -> None:
        """Runs "shortlist", "size", "tune", "compare" or "pin"."""
        self.toolbox.show(name)

    def _tool(self, name: str, title: str, keys: str, tip: str) -> QAction:
        action = self._action(title, keys, tip, lambda: self.show(name))
        action.setObjectName(name)
        return action

    def _action(self, title: str, keys: str, tip: str, run: Callable[[], None]) -> QAction:
        action = QAction(title, self)
        action.setShortcut(QKeySequence(keys))
        action.setToolTip(tip)
        action.triggered.connect(lambda: run())
        return action
