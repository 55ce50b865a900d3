"""A custom GPU: one from the catalogue, with some of its figures replaced."""

import re
from itertools import accumulate

from PySide6.QtWidgets import QGridLayout, QWidget

from memsim.errors import InputError
from memsim.hardware.gpus import Gpu, find_gpu
from memsim.scenario import Machine
from memsim_qt.controls.choice import Choice, Option
from memsim_qt.controls.gpus import FIGURES, gpu_groups, gpu_option, gpu_options, overrides
from memsim_qt.controls.search_choice import SearchChoice
from memsim_qt.dialogs.dialog import Dialog
from memsim_qt.dialogs.parts import Field
from memsim_qt.document import Document
from memsim_qt.widgets import Label

ABOUT = "Start from the most similar GPU, which sets the architecture. A box that is left empty keeps its figure."
USUAL_GPU = "rtx-4090"
UNITS = {
    "memory_mib": "MiB",
    "free_mib": "MiB, as the engine finds it",
    "bandwidth_gb_s": "GB/s",
    "fp16_tflops": "TFLOPS, dense",
    "pcie_gen": "1 to 6",
    "pcie_lanes": "1 to 16",
}
OF_A_UNIFIED_CHIP = ("name", "free_mib", "bandwidth_gb_s", "fp16_tflops")


class GpuDialog(Dialog):
    def __init__(self, parent: QWidget, document: Document, index: int) -> None:
        """`index` counts the kinds of GPU, as the side panel's rows do. One past the last adds a GPU."""
        super().__init__(parent, "Custom GPU", ABOUT, width=500)
        self._document, self._index = document, index
        self._groups = gpu_groups(document.scenario.machine)
        if index == len(self._groups):
            self._groups.append((find_gpu(self._groups[-1][0].id if index else USUAL_GPU), 1))
        self._which = Choice("GPU to edit", self._kinds)
        self._which.setObjectName("which")
        self._which.chosen.connect(lambda index: self.attempt(lambda: self._switch(index)))
        alone = len(self._groups) == 1
        self._base = SearchChoice("Based on", lambda: gpu_options(unified=alone))
        self._base.setObjectName("base")
        for signal in (self._base.chosen, self._base.typed):
            signal.connect(lambda name: self.attempt(lambda: self._rebase(find_gpu(name))))
        self.fields = {name: Field(label) for name, label in FIGURES.items()}
        self.body.addLayout(grid := QGridLayout())
        grid.setVerticalSpacing(5)
        grid.setColumnStretch(1, 1)
        rows = {"Editing": self._which} if not alone else {}
        for row, (label, choice) in enumerate((rows | {"Based on": self._base}).items()):
            grid.addWidget(Label(label, tone="muted"), row, 0)
            grid.addWidget(choice, row, 1, 1, 2)
        if alone:
            self._which.setParent(self)
            self._which.hide()
        for row, (name, field) in enumerate(self.fields.items(), start=2):
            grid.addWidget(Label(FIGURES[name], tone="muted"), row, 0)
            grid.addWidget(field, row, 1, 1, 1 if name in UNITS else 2)
            if name in UNITS:
                grid.addWidget(Label(UNITS[name], tone="muted"), row, 2)
        self.add_button("Reset", lambda: self._display(self._listed), aside=True, closes=False)
        self.add_button("Cancel")
        self.add_button("Use", self._apply, default=True)
        self._display(self._groups[index][0])
        self.fields["memory_mib"].setFocus()

    def _kinds(self) -> list[Option]:
        firsts = accumulate((count for _, count in self._groups), initial=0)
        return [
            Option(f"GPU {first}{f'–{first + count - 1}' * (count > 1)}: {gpu.name}", index)
            for index, (first, (gpu, count)) in enumerate(zip(firsts, self._groups, strict=False))
        ]

    def _display(self, gpu: Gpu) -> None:
        self._own = overrides(gpu)
        for name, field in self.fields.items():
            field.setText(_shown(self._own.get(name)))
        self._which.display(self._kinds()[self._index])
        self._rebase(find_gpu(gpu.id))

    def _rebase(self, listed: Gpu) -> None:
        self._listed = listed
        self._base.display(gpu_option(listed))
        for name, field in self.fields.items():
            field.setEnabled(not listed.unified or name in OF_A_UNIFIED_CHIP)
            field.setPlaceholderText((_shown(getattr(listed, name)) or "the usual") if field.isEnabled() else "unified")

    def _switch(self, index: int) -> None:
        self._keep_entries()
        self._index = index
        self._display(self._groups[index][0])

    def _keep_entries(self) -> None:
        typed = {name: field.text().strip() for name, field in self.fields.items() if field.isEnabled()}
        entries: dict[str, object] = {name: _without_thousands(name, text) for name, text in typed.items() if text}
        try:
            gpu = self._built(entries)
            if gpu.fp16_tflops != self._own.get("fp16_tflops", self._listed.fp16_tflops):
                gpu = self._built(entries | _rates_in_proportion(self._listed, gpu.fp16_tflops))
        except InputError as error:
            raise InputError(_in_the_dialogs_words(str(error))) from None
        self._groups[self._index] = (gpu, 1 if gpu.unified else self._groups[self._index][1])

    def _built(self, entries: dict[str, object]) -> Gpu:
        unlisted = {name: value for name, value in self._own.items() if name not in FIGURES}
        return Machine.parse({"gpus": [{"id": self._listed.id} | unlisted | entries]}).gpus[0]

    def _apply(self) -> None:
        self._keep_entries()
        self._document.select_gpus([gpu for gpu, count in self._groups for _ in range(count)])


def _rates_in_proportion(listed: Gpu, fp16_tflops: float) -> dict[str, object]:
    """The speed of a prompt depends on these as much as on the rate that people know."""
    factor = fp16_tflops / listed.fp16_tflops
    return {"fp16_fp32acc_tflops": listed.fp16_fp32acc_tflops * factor, "fp8_tflops": listed.fp8_tflops * factor}


def _shown(value: object) -> str:
    return "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def _without_thousands(name: str, text: str) -> str:
    return text if name == "name" else re.sub(r"[, ](?=\d{3}\b)", "", text)


def _in_the_dialogs_words(message: str) -> str:
    message = message.removeprefix("gpus.0: ")
    for name, label in FIGURES.items():
        message = re.sub(rf"\b{name}\b", label, message)
    return message
