"""What a machine's controls can't show: that a value is a guess, or that a benchmark corrects its speeds."""

from PySide6.QtWidgets import QHBoxLayout, QWidget

from memsim.scenario import Machine
from memsim.scenario.calibration import CPU
from memsim_qt.controls.gpus import FIGURES
from memsim_qt.controls.section import column_in
from memsim_qt.controls.shared import MACHINE
from memsim_qt.document import Document
from memsim_qt.tabs import Tabs
from memsim_qt.widgets import Label, Link, tooltip


def explained_guesses(tabs: Tabs) -> list[tuple[str, str]]:
    """Each guessed field's name as the window shows it, and why it is a guess."""
    labels = {control.field: control.label for control in MACHINE}
    for index in range(count := len(tabs.current.machine.gpus) if tabs.guesses else 0):
        gpu = f"GPU {index}" if count > 1 else "GPU"
        labels |= {f"gpus.{index}.{field}": f"{gpu} {label.lower()}" for field, label in FIGURES.items()}
    return [(labels.get(path, path), why) for path, why in tabs.guesses.items()]


def calibrated_devices(machine: Machine) -> str:
    """A correction stays with its device, so it may be for a GPU that has since been replaced."""
    names = {CPU: "CPU"} | {gpu.id: gpu.name for gpu in machine.gpus}
    corrected = dict.fromkeys(names[each.device] for each in machine.calibration or () if each.device in names)
    return ", ".join(corrected) or "another GPU only"


def remove_calibration(document: Document) -> None:
    document.edit("machine", "calibration", None)


class MachineStatus(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.guessed = Label(pixels=11, tone="caution", wrap=True)
        self.calibrated = Label(pixels=11, tone="second", wrap=True)
        self.calibrated.setToolTip(tooltip("Your benchmark corrects these devices' speeds, on the backend that ran it"))
        self._confirm, self._remove = Link("Confirm"), Link("Remove")
        self._confirm.setAccessibleName("Confirm the guessed values")
        self._confirm.clicked.connect(lambda: document.select_machine(document.scenario.machine))
        self._remove.setAccessibleName("Remove the calibration")
        self._remove.clicked.connect(lambda: remove_calibration(document))
        column = column_in(self)
        for label, link in ((self.guessed, self._confirm), (self.calibrated, self._remove)):
            column.addLayout(row := QHBoxLayout())
            row.addWidget(label, 1)
            row.addWidget(link)

    def display(self) -> None:
        machine = self._document.scenario.machine
        guesses, calibrated = explained_guesses(self._document.tabs), machine.calibration is not None
        if self.isHidden() and not (guesses or calibrated):
            return
        self.calibrated.setText(f"Calibrated: {calibrated_devices(machine)}")
        self.guessed.setText(f"Guessed: {', '.join(name for name, _ in guesses)}")
        self.guessed.setToolTip(tooltip("\n".join(f"{name}: {why}" for name, why in guesses)))
        for widget in (self.guessed, self._confirm):
            widget.setVisible(bool(guesses))
        for widget in (self.calibrated, self._remove):
            widget.setVisible(calibrated)
        self.setVisible(bool(guesses) or calibrated)
