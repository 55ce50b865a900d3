"""What the menus and the side panel's links do. A dialog is imported when it is first opened."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtWidgets import QApplication, QDialog

from memsim_qt.frame.examples import Example
from memsim_qt.theme import Appearance, set_appearance

if TYPE_CHECKING:
    from memsim_qt.window import Window

Modeless = TypeVar("Modeless", bound=QDialog)


class Commands:
    def __init__(self, window: "Window") -> None:
        self._window, self._document = window, window.document

    def open_example(self, example: Example) -> None:
        def introduce() -> None:
            opened = self._subject()
            self._window.notice.tell(example.about, lambda: self._subject() == opened)
            if example.tool:
                self._window.answers.show(example.tool)

        self._window.files.start_over(example.scenario, then=introduce)

    def _subject(self) -> object:
        scenario = self._document.scenario
        return self._document.tabs.origin, scenario.model, scenario.machine.gpus, scenario.engine.name

    def paste(self) -> None:
        data = QApplication.clipboard().mimeData()
        if data and (data.hasUrls() or data.text().strip()):
            self._window.intake.take(data)
        else:
            self.enter_text()

    def enter_text(self) -> None:
        from memsim_qt.dialogs.paste import PasteDialog

        PasteDialog(self._window, self._document, self._window.intake.use).open()

    def calibrate(self) -> None:
        from memsim_qt.dialogs.paste import BENCHMARK, PasteDialog

        PasteDialog(self._window, self._document, self._window.intake.use, BENCHMARK).open()

    def copy_command(self) -> None:
        QApplication.clipboard().setText(self._document.estimate.placement.command)

    def import_from_hub(self) -> None:
        from memsim_qt.dialogs.hub import HubDialog

        HubDialog(self._window, self._window.intake.use).open()

    def import_from_ollama(self) -> None:
        from memsim_qt.dialogs.models import choose_installed

        choose_installed(self._window, self._window.intake.use)

    def list_imported(self) -> None:
        from memsim_qt.dialogs.models import choose_imported

        choose_imported(self._window, self._document)

    def offer_detection(self) -> None:
        def is_example() -> bool:
            origin = self._document.tabs.origin
            return not origin.path and origin.scenario.machine == self._document.scenario.machine

        notice = self._window.notice
        notice.tell("This machine is only an example.", is_example, "Detect my own GPU and RAM", self.detect)
        notice.dismissed.connect(self._stop_offering)

    def detect(self) -> None:
        from memsim_qt.dialogs.detect import DetectDialog

        self._stop_offering()
        self._show_single(DetectDialog, lambda: DetectDialog(self._window, self._document))

    def _stop_offering(self) -> None:
        self._window.session.offers_detection = False

    def customise_gpu(self) -> None:
        self._window.sidebar.machine.customise(0)

    def list_machines(self) -> None:
        from memsim_qt.dialogs.machines import MachinesDialog

        MachinesDialog(self._window, self._document).open()

    def set_appearance(self, appearance: Appearance) -> None:
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        self._window.session.appearance = appearance
        set_appearance(app, appearance)

    def show_help(self, page: str) -> None:
        from memsim_qt.dialogs.help import HelpDialog

        self._show_single(HelpDialog, lambda: HelpDialog(self._window)).show_page(page)

    def _show_single(self, kind: type[Modeless], make: Callable[[], Modeless]) -> Modeless:
        """For a dialog that leaves the window usable, and so could be asked for twice."""
        dialog = next((each for each in self._window.findChildren(kind) if each.isVisible()), None) or make()
        dialog.show()
        dialog.activateWindow()
        return dialog

    def show_about(self) -> None:
        from memsim_qt.dialogs.about import AboutDialog

        AboutDialog(self._window).open()
