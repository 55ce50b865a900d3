"""The tools of one window, each made when it is first wanted."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from memsim_qt.answers.comparison import Comparison
from memsim_qt.answers.exports import Exports
from memsim_qt.answers.jobs.best import Best, best_settings
from memsim_qt.answers.jobs.parcels import pack, unpack
from memsim_qt.answers.panel import Panel
from memsim_qt.answers.pins import Pins
from memsim_qt.answers.search import Search
from memsim_qt.answers.shortlist import Shortlist
from memsim_qt.answers.sizing import Sizing
from memsim_qt.answers.toast import Toast
from memsim_qt.document import Document


class Toolbox(QObject):
    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self._document = document
        self.toast = Toast(window, document)
        self.exports = Exports(window, document, self.toast)
        self.pins = Pins(self)
        self.panels: dict[str, Panel] = {}
        self._makers: dict[str, Callable[[], Panel]] = {
            "shortlist": lambda: Shortlist(window, document),
            "size": lambda: Sizing(window, document),
            "compare": lambda: Comparison(window, document, self.pins),
        }
        self.tuning = Search(self)
        self.tuning.found.connect(self._use)
        self.tuning.ended.connect(self._report)
        document.changed.connect(self.tuning.cancel)

    def show(self, name: str) -> None:
        if name == "tune":
            self.toast.say("Looking for the best settings…")
            self.tuning.start(best_settings, pack(self._document.scenario))
        elif name == "pin":
            self.toast.say(self.pins.add(self._document.estimate))
        else:
            if name == "compare" and not self.pins.held:
                self.pins.add(self._document.estimate)
            if name not in self.panels:
                self.panels[name] = self._makers[name]()
            self.panels[name].show()
            self.panels[name].raise_()
            self.panels[name].activateWindow()

    def _use(self, best: Best) -> None:
        if best.scenario:
            self._document.replace(unpack(best.scenario))
        self.toast.say(best.words, undoable=best.scenario is not None)

    def _report(self, problem: str) -> None:
        if problem:
            self.toast.say(problem)
