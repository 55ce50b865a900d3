"""The machine: a row for each kind of GPU, then the rest."""

from functools import partial

from pydantic import Field
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from memsim.estimate import Estimate
from memsim.hardware.gpus import Gpu, find_gpu
from memsim.scenario.machine import MOST_GPUS
from memsim.scenario.settings import Settings
from memsim_qt.controls.choice import Choice, Option
from memsim_qt.controls.gpus import gpu_groups, gpu_option, gpu_options, overrides
from memsim_qt.controls.machine_status import MachineStatus
from memsim_qt.controls.search_choice import SearchChoice
from memsim_qt.controls.section import SettingsSection, column_in
from memsim_qt.controls.shared import MACHINE
from memsim_qt.document import Document
from memsim_qt.widgets import Label, Link, tooltip

NO_GPU = Option("No GPU", None, "CPU only")
REMOVE = Option("Remove", None)
CUSTOM = Option("Custom GPU…", "custom", "your own figures")
COUNTS = (1, 2, 3, 4, 6, 8, 12, 16)
LABEL_WIDTH = 36


class GpuCount(Settings):
    count: int = Field(ge=0, le=MOST_GPUS)


class GpuRow(QWidget):
    def __init__(self, index: int) -> None:
        super().__init__()
        suffix = f" {index + 1}" if index else ""
        first = REMOVE if index else NO_GPU
        self.gpu = SearchChoice(f"GPU{suffix}", lambda: [first, CUSTOM, *gpu_options(unified=not index)])
        self.gpu.setObjectName(f"gpu{index}")
        counts = [_count(count) for count in COUNTS] + ([Option("Remove", 0)] if index else [])
        self.count = Choice(f"GPU{suffix} count", lambda: counts, editable=True)
        self.count.setObjectName(f"count{index}")
        self.count.setToolTip(tooltip("How many of this GPU"))
        self.count.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.count.setFixedWidth(62)
        self.label = Label(tone="muted")
        self.label.setFixedWidth(LABEL_WIDTH)
        row = QHBoxLayout()
        row.setSpacing(4)
        row.addWidget(self.label)
        row.addWidget(self.gpu, 1)
        row.addWidget(self.count)
        column_in(self).addLayout(row)

    def display(self, gpu: Gpu | None, count: int, guessed: bool) -> None:
        option = gpu_option(gpu) if gpu else NO_GPU
        self.gpu.mark("Some of its figures are guessed" if guessed else "")
        self.gpu.display(option)
        self.gpu.setToolTip(tooltip(f"{option.label}: {option.detail}\nType to search"))
        self.count.display(_count(count))
        self.count.setVisible(gpu is not None and not gpu.unified)


class MachineSection(SettingsSection):
    def __init__(self, document: Document) -> None:
        super().__init__("Machine", document, "machine", MACHINE)
        self._gpu_rows: list[GpuRow] = []
        self._gpu_column = QVBoxLayout()
        self._add_gpu = Link("+ Add a different GPU")
        self._add_gpu.setObjectName("add_gpu")
        self._add_gpu.clicked.connect(self._search_for_another)
        self.rows.insertLayout(0, self._gpu_column)
        self._edit_gpu = Link("")
        self._edit_gpu.setAccessibleName("Edit the GPU's figures")
        self._edit_gpu.setToolTip(tooltip("Set the GPU's memory, what is free of it, its speed and its slot"))
        self._edit_gpu.clicked.connect(lambda: self.customise(0))
        beneath = QHBoxLayout()
        beneath.setContentsMargins(LABEL_WIDTH + 4, 0, 0, 0)
        beneath.addWidget(self._add_gpu)
        beneath.addStretch()
        beneath.addWidget(self._edit_gpu)
        self.rows.insertLayout(1, beneath)
        self.status = MachineStatus(document)
        self.rows.addWidget(self.status)

    def customise(self, index: int) -> None:
        from memsim_qt.dialogs.gpu import GpuDialog

        GpuDialog(self.window(), self.document, index).open()

    def _groups(self) -> list[tuple[Gpu, int]]:
        return gpu_groups(self.document.scenario.machine)

    def _search_for_another(self) -> None:
        from memsim_qt.controls.search import SearchPopup

        popup = SearchPopup(self._add_gpu, [*gpu_options(unified=False), CUSTOM])
        for signal in (popup.chosen, popup.typed):
            signal.connect(partial(self.attempt, self._set_gpu, len(self._groups())))

    def _set_gpu(self, index: int, name: str | None) -> None:
        if name == CUSTOM.value:
            self.customise(index)
            return
        groups = self._groups()
        gpu = find_gpu(name) if name else None
        if gpu and index < len(groups) and gpu.id == groups[index][0].id:
            return  # The same card again keeps its overrides.
        if index == 0 and (gpu is None or gpu.unified):
            groups = [(gpu, 1)] if gpu else []
        elif gpu is None:
            del groups[index]
        elif index == len(groups):
            groups.append((gpu, 1))
        else:
            groups[index] = (gpu, groups[index][1])
        self._select(groups)

    def _set_count(self, index: int, count: int | str) -> None:
        groups = self._groups()
        groups[index] = (groups[index][0], GpuCount.parse({"count": str(count).lstrip("×x ")}).count)
        self._select(groups)

    def _select(self, groups: list[tuple[Gpu, int]]) -> None:
        self.document.select_gpus([gpu for gpu, count in groups for _ in range(count)])

    def _add_row(self) -> None:
        index = len(self._gpu_rows)
        row = GpuRow(index)
        for choice, edit in ((row.gpu, self._set_gpu), (row.count, self._set_count)):
            choice.chosen.connect(partial(self.attempt, edit, index))
            choice.typed.connect(partial(self.attempt, edit, index))
        row.count.escaped.connect(self.error.hide)
        self._gpu_rows.append(row)
        self._gpu_column.addWidget(row)
        self.grew.emit()

    def display(self, now: Estimate) -> None:
        super().display(now)
        machine = now.scenario.machine
        groups: list[tuple[Gpu | None, int]] = [*self._groups()] or [(None, 0)]
        while len(self._gpu_rows) < len(groups):
            self._add_row()
        first = 0
        for row, (gpu, count) in zip(self._gpu_rows, groups, strict=False):
            row.display(gpu, count, any(path.startswith(f"gpus.{first}.") for path in self.document.tabs.guesses))
            numbers = f"#{first}" if count == 1 else f"{first}–{first + count - 1}"  # As the stack has them.
            row.label.setText(numbers if len(groups) > 1 else "GPU")
            first += count
        for index, row in enumerate(self._gpu_rows):
            row.setVisible(index < len(groups))
        self._add_gpu.setVisible(bool(machine.gpus) and not machine.unified)
        edited = sum(len(overrides(gpu)) for gpu, _ in groups if gpu)
        words = "Edit its figures" if machine.unified else "Edit"  # It then has the row to itself.
        self._edit_gpu.setText(f"{words} ({edited})…" if edited else f"{words}…")
        self._edit_gpu.setVisible(bool(machine.gpus))
        self.status.display()


def _count(count: int) -> Option:
    return Option(f"× {count}", count)
