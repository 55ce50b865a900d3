"""Whatever is opened, dropped or pasted goes through here. Bad input gets one message and changes nothing."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData

from memsim.errors import InputError
from memsim.models.catalogue import find_model, quant_named_by
from memsim.models.quants import nearest_quant
from memsim.scenario import Scenario
from memsim.sources.models.imported import Imported, SeveralModels
from memsim.sources.models.kept import keep
from memsim.sources.models.ollama import Installed
from memsim.sources.reading import Reading
from memsim_qt.dialogs.hub import HubDialog
from memsim_qt.dialogs.models import choose_gguf
from memsim_qt.dialogs.reading import ReadingDialog
from memsim_qt.frame.recognise import Found, Listed, Remote, recognise_file, recognise_text

if TYPE_CHECKING:
    from memsim_qt.window import Window


class Intake:
    def __init__(self, window: "Window") -> None:
        self._window, self._document = window, window.document

    def take(self, data: QMimeData) -> None:
        """From a drop, or the clipboard."""
        urls = data.urls()
        if paths := [Path(url.toLocalFile()) for url in urls if url.isLocalFile()]:
            self.take_path(_the_one_to_open(paths))
        else:
            self.take_text(urls[0].toString() if urls else data.text())

    def take_path(self, path: Path) -> None:
        self._attempt("The file could not be opened", partial(self.use, path))

    def take_text(self, text: str) -> None:
        self._attempt("The text could not be used", lambda: self.use(recognise_text(text, self._document.scenario)))

    def use(self, found: Found) -> None:
        """Raises `InputError`, for a dialog that shows the message itself."""
        match found:
            case Path():
                self._open(found.absolute())
            case Scenario():
                self._window.files.start_over(found)
            case Installed():
                self._import(found.read(), "ollama")
            case Imported():
                self._import(found)
            case Listed(name):
                self._select(name)
            case Remote(address):
                HubDialog(self._window, self.use, address).open()
            case Reading():
                before = self._document.estimate
                self._document.replace(found.scenario)
                ReadingDialog(self._window, found, before, self._document).open()

    def _open(self, path: Path) -> None:
        try:
            found = recognise_file(path, self._document.scenario)
        except SeveralModels as several:
            choose_gguf(self._window, path, several.choices, self.use)
            return
        if isinstance(found, Scenario):
            self._window.files.start_over(found, path)
        else:
            self.use(found)

    def _select(self, name: str) -> None:
        tabs = self._document.tabs.with_model(find_model(name))
        if quant := quant_named_by(name):
            tabs = tabs.with_quant(nearest_quant(tabs.current.model, quant, tabs.current.gguf))
        self._document.apply(tabs)

    def _import(self, imported: Imported, engine: str | None = None) -> None:
        self._document.select_imported(imported, engine)
        try:
            outcome = f"{keep(imported).name} is imported, and stays in the list of models."
        except InputError as error:
            outcome = f"{imported.name} is open, but could not be kept: {error}."
        self._window.notice.tell(
            " ".join([outcome, *imported.notes]), lambda: self._document.scenario.model == imported.model
        )

    def _attempt(self, failure: str, act: Callable[[], None]) -> None:
        try:
            act()
        except InputError as error:
            self._window.report(failure, str(error))


def _the_one_to_open(paths: Sequence[Path]) -> Path:
    """People drop all of a model's files. Any part leads to the others, but a tokenizer or a projector doesn't."""

    def rank(path: Path) -> tuple[bool, bool]:
        name = path.name.lower()
        return not name.endswith((".memsim", ".gguf", ".safetensors")) and name != "config.json", "mmproj" in name

    return min(paths, key=rank)
