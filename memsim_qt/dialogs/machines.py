"""Named machines."""

from collections.abc import Callable

from PySide6.QtWidgets import QHBoxLayout, QPushButton, QWidget

from memsim.errors import InputError
from memsim.scenario import Machine
from memsim.sources.machines import kept_name, load_machine, machine_names, remove_machine, save_machine
from memsim_qt.controls.gpus import describe_machine
from memsim_qt.dialogs.dialog import Dialog
from memsim_qt.dialogs.parts import Field, Rows
from memsim_qt.dialogs.picker import Picker
from memsim_qt.document import Document


def save_after_asking(parent: QWidget, name: str, machine: Machine, then: Callable[[str], object]) -> None:
    """Asks before it replaces another machine of that name. `then` is given the name that it is kept under."""

    def save() -> None:
        then(save_machine(name, machine))

    taken = kept_name(name)
    if taken is None or _loaded(taken) == machine:
        save()
        return
    question = Dialog(parent, "Replace the saved machine?", f"{taken} is already saved, as: {_summary(taken)}.")
    question.add_button("Cancel", default=True)
    question.add_button("Replace", save)
    question.open()


class MachinesDialog(Picker[str]):
    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(
            parent,
            "Saved machines",
            "A saved machine keeps its GPUs, RAM, disk and calibration.",
            Rows("Saved machines", ("Name", "Machine"), stretch=1),
            lambda: [(name, (name, _summary(name))) for name in machine_names()],
            lambda name: document.select_machine(load_machine(name)),
            nothing="None yet. Name the present machine above to keep it.",
            remove=remove_machine,
        )
        self._document = document
        self.name = Field("Name", placeholder=f"A name for {describe_machine(document.scenario.machine)}")
        self._save = QPushButton("Save", autoDefault=False)
        self._save.clicked.connect(lambda: self.attempt(self._save_present))
        self.name.textChanged.connect(self._aim_enter)
        self.body.insertLayout(0, row := QHBoxLayout())
        row.addWidget(self.name, 1)
        row.addWidget(self._save)
        self._aim_enter("")
        self.name.setFocus()

    def _aim_enter(self, name: str) -> None:
        self._save.setEnabled(bool(name))
        self.use_button.setDefault(not name)
        self._save.setDefault(bool(name))

    def _save_present(self) -> None:
        save_after_asking(self, self.name.text(), self._document.scenario.machine, self._saved)

    def _saved(self, name: str) -> None:
        self.name.clear()
        self.refresh(machine_names().index(name))


def _loaded(name: str) -> Machine | None:
    try:
        return load_machine(name)
    except InputError:
        return None


def _summary(name: str) -> str:
    if machine := _loaded(name):
        return describe_machine(machine) + ", calibrated" * bool(machine.calibration)
    return "can't be read"
