"""Opening and saving scenarios, so that nothing is lost on the way."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog

from memsim.errors import InputError
from memsim.scenario import Scenario
from memsim_qt.controls.gpus import describe_gpus
from memsim_qt.tabs import Tabs

if TYPE_CHECKING:
    from memsim_qt.window import Window

EXTENSION = "memsim"
SCENARIOS = "Scenarios (*.memsim *.json)"
FILTERS = (
    "Anything that MemSim reads (*.memsim *.json *.gguf *.safetensors *.log *.txt *.csv *.md *.jsonl *.sh *.bat *.cmd"
    " *.ps1 Modelfile*)",
    SCENARIOS,
    "Models (*.gguf *.json *.safetensors)",
    "All files (*)",
)
Then = Callable[[], object]


def describe(scenario: Scenario) -> str:
    return f"{scenario.model.name} on {describe_gpus(scenario.machine)}"


class Files:
    def __init__(self, window: "Window") -> None:
        self._window, self._document, self._session = window, window.document, window.session

    def choose_file(self) -> None:
        dialog = self._dialog("Open", self._window.open_path)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.setNameFilters(FILTERS)
        dialog.open()

    def choose_folder(self) -> None:
        dialog = self._dialog("Open a model's folder", self._window.open_path)
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        dialog.open()

    def start_over(self, scenario: Scenario, path: Path | None = None, then: Then = lambda: None) -> None:
        """A file with changes asks first. Changes that never had a file move to the recent files."""

        def switch() -> None:
            tabs = self._document.tabs
            self._document.apply(Tabs.of(scenario, path))
            if tabs.modified and not tabs.origin.path:
                self._session.add_draft(tabs.current)
            if path:
                self._session.add_recent(path)
            then()

        if self._has_unsaved_file():
            self._ask(switch, switch)
        else:
            switch()

    def ask_before_closing(self, is_remembered: bool, close: Then) -> bool:
        """Whether there was anything to ask. Changes without a file need no question if the next start has them."""

        def discard() -> None:
            origin = self._document.tabs.origin
            self._document.apply(Tabs.of(origin.scenario, origin.path))
            close()

        if asks := self._has_unsaved_file() or (self._document.tabs.modified and not is_remembered):
            self._ask(close, discard)
        return asks

    def _has_unsaved_file(self) -> bool:
        return self._document.tabs.origin.path is not None and self._document.tabs.modified

    def _ask(self, saved: Then, discard: Then) -> None:
        from memsim_qt.dialogs.dialog import Dialog

        path = self._document.tabs.origin.path
        dialog = Dialog(
            self._window,
            "Save your changes?",
            f"{path.name if path else 'The scenario'} has changes that are not saved.",
        )
        dialog.add_button("Don't save", discard, aside=True)
        dialog.add_button("Cancel")
        dialog.add_button("Save", partial(self.save, saved), default=True)
        dialog.open()

    def save(self, then: Then = lambda: None) -> None:
        if not (path := self._document.tabs.origin.path):
            self.save_as(then)
        elif self._session.has_changed_elsewhere(path):
            self._ask_before_replacing(then, path)
        else:
            self._write(then, path)

    def _ask_before_replacing(self, then: Then, path: Path) -> None:
        from memsim_qt.dialogs.dialog import Dialog

        dialog = Dialog(self._window, "Replace the file?", f"Another window or program has changed {path.name}.")
        dialog.add_button("Replace", partial(self._write, then, path), aside=True)
        dialog.add_button("Cancel")
        dialog.add_button("Save as…", partial(self.save_as, then), default=True)
        dialog.open()

    def save_as(self, then: Then = lambda: None) -> None:
        dialog = self._dialog("Save the scenario", partial(self._write, then))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setNameFilter(SCENARIOS)
        dialog.setDefaultSuffix(EXTENSION)
        path = self._document.tabs.origin.path
        suggested = re.sub(r"[^\w.+ -]+", "-", describe(self._document.scenario).replace(" × ", "x "))[:100]
        dialog.selectFile(path.name if path else f"{suggested}.{EXTENSION}")
        dialog.open()

    def _write(self, then: Then, path: Path) -> None:
        from memsim.sources.scenario_file import write_scenario  # The first frame comes sooner without it.

        try:
            write_scenario(path, self._document.scenario)
        except InputError as error:
            self._window.report("The scenario could not be saved", str(error))
            return
        origin = self._document.tabs.origin
        origin.scenario, origin.path = self._document.scenario, path
        self._session.add_recent(path)
        self._window.display_state()
        then()

    def _dialog(self, title: str, chosen: Callable[[Path], object]) -> QFileDialog:
        near = self._document.tabs.origin.path or next(iter(self._session.recent), None)
        dialog = QFileDialog(self._window, title, str(near.parent if near else Path.home()))
        dialog.accepted.connect(lambda: chosen(Path(dialog.selectedFiles()[0])))
        dialog.finished.connect(dialog.deleteLater)
        return dialog
