"""A model from Hugging Face. This is the window's only way to the network, and it waits for Fetch."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QHBoxLayout, QPushButton, QWidget

from memsim.errors import InputError
from memsim.sources.models.imported import Choice, Imported, SeveralModels
from memsim.sources.models.importing import import_model
from memsim.units import format_bytes
from memsim_qt.dialogs.dialog import Dialog
from memsim_qt.dialogs.parts import Field, Rows, busy_bar
from memsim_qt.frame.background import Background
from memsim_qt.widgets import Line

ABOUT = (
    "MemSim reads the repository's list of files and their headers, never the weights. "
    "For a gated model it uses your HF_TOKEN, or the login of the hf command."
)


class HubDialog(Dialog):
    def __init__(self, parent: QWidget, use: Callable[[Imported], None], address: str = "") -> None:
        super().__init__(parent, "Model from Hugging Face", ABOUT, width=580)
        self._use = use
        self._choices: Sequence[Choice] = ()
        self.address = Field("Repository", address, "org/name, org/name:Q4_K_M or a URL")
        self._fetch = QPushButton("Fetch", autoDefault=False)
        self.quants = Rows("Quants", ("Quant", "Size"), figures=(1,))
        self.quants.setMinimumHeight(230)
        self._bar, self.step = busy_bar("Fetching"), Line("Progress")
        self.body.addLayout(row := QHBoxLayout())
        row.addWidget(self.address, 1)
        row.addWidget(self._fetch)
        for widget in (self.quants, self._bar, self.step):
            self.body.addWidget(widget)
        self._stop = self.add_button("Stop", lambda: self._work.cancel(), aside=True, closes=False)
        self.add_button("Cancel")
        self._take = self.add_button("Use", lambda: self._start(self._choices[self.quants.row].source), closes=False)

        self._work = Background(self)
        self._work.progressed.connect(self.step.display)
        self._work.succeeded.connect(self._finish)
        self._work.refused.connect(self._refused)
        self._work.ended.connect(self._display)
        self.finished.connect(self._work.cancel)
        self._fetch.clicked.connect(lambda: self._start(self.address.text()))
        self.address.textChanged.connect(lambda: self._list(()))
        self.quants.itemDoubleClicked.connect(self._take.click)
        self._display()

    def _start(self, source: str) -> None:
        self.error.hide()
        self.step.display("Connecting…")
        self._work.start(partial(import_model, source))
        self._display()

    def _finish(self, imported: Imported) -> None:
        if self.attempt(partial(self._use, imported)):
            self.accept()

    def _refused(self, error: InputError) -> None:
        if isinstance(error, SeveralModels):
            self._list(error.choices)
            self.quants.setFocus()
        else:
            self.complain(error)

    def _list(self, choices: Sequence[Choice]) -> None:
        self._choices = choices
        usual = next((row for row, each in enumerate(choices) if each.label == "Q4_K_M"), 0)
        self.quants.display([(each.label, format_bytes(each.bytes)) for each in choices], usual)
        self._display()
        self.quants.scrollTo(self.quants.currentIndex(), Rows.ScrollHint.PositionAtCenter)

    def _display(self) -> None:
        busy, listed = self._work.running, bool(self._choices)
        for part in (self._bar, self.step, self._stop):
            part.setVisible(busy)
        self.quants.setVisible(listed)
        self._take.setVisible(listed)
        self.address.setReadOnly(busy)
        self._take.setEnabled(not busy)
        self._fetch.setEnabled(not busy and bool(self.address.text().strip()))
        self._fetch.setDefault(not listed)
        self._take.setDefault(listed)
        self.fit()
