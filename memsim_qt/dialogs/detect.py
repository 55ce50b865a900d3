"""Detects this computer, and lets the user correct it before it is used."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from memsim.sources import detect as detection
from memsim.sources.detect import Detection
from memsim_qt.controls.machine import MachineSection
from memsim_qt.controls.machine_status import explained_guesses
from memsim_qt.controls.section import labelled
from memsim_qt.controls.sidebar import order_focus
from memsim_qt.dialogs.dialog import Dialog, sentence
from memsim_qt.dialogs.machines import save_after_asking
from memsim_qt.dialogs.parts import Field, busy_bar
from memsim_qt.document import Document
from memsim_qt.frame.background import Background
from memsim_qt.widgets import Label


class DetectDialog(Dialog):
    def __init__(self, parent: QWidget, document: Document) -> None:
        super().__init__(parent, "This machine", "Asking the drivers. Nothing leaves this computer.", width=660)
        self._document = document
        self._draft = Document(document.scenario)  # The side panel's own controls edit this one.
        self._bar = busy_bar("Detecting")
        self.body.addWidget(self._bar)
        self.name = Field("Save as", "This machine", "Leave empty not to keep it")
        self.guesses = Label(wrap=True)
        self.add_button("Cancel")
        self._use = self.add_button("Use this machine", self._save, default=True, closes=False)
        self._use.setEnabled(False)
        work = Background(self)
        work.succeeded.connect(self._show_findings)
        work.refused.connect(self.complain)
        work.ended.connect(self._bar.hide)
        self.finished.connect(work.cancel)
        work.start(lambda progress, cancel: detection.detect())

    def _show_findings(self, found: Detection) -> None:
        self._draft.select_machine(found.machine, found.guesses)
        self.about.setText("Correct anything that is wrong. A dashed outline marks a guess.")
        self.section = MachineSection(self._draft)
        self.section.setFixedWidth(300)
        self.body.addLayout(row := QHBoxLayout())
        row.setSpacing(24)
        row.addWidget(self.section, 0, Qt.AlignmentFlag.AlignTop)
        row.addLayout(remarks := QVBoxLayout(), 1)
        self.section.unfold_for_good()
        self.section.rows.addLayout(labelled("Save as", self.name))
        remarks.setSpacing(6)
        remarks.addWidget(Label("Guessed", 13, bold=True))
        remarks.addWidget(self.guesses)
        if notes := [*found.notes, *["No GPU was found. If there is one, pick it."] * (not found.machine.gpus)]:
            remarks.addSpacing(8)
            remarks.addWidget(Label("Notes", 13, bold=True))
            remarks.addWidget(Label("\n\n".join(notes), wrap=True))
        remarks.addStretch()
        self._draft.changed.connect(self._display)
        self._use.setEnabled(True)
        self.section.show()
        self._display()
        order_focus(self.body)
        self._use.setFocus()

    def _display(self) -> None:
        self.section.display(self._draft.estimate)
        self.section.status.hide()  # The remarks say the same, with the reasons.
        by_reason: dict[str, list[str]] = {}
        for name, why in explained_guesses(self._draft.tabs):
            by_reason.setdefault(why, []).append(name)
        lines = [sentence(f"{', '.join(names)}: {why}") for why, names in by_reason.items()]
        self.guesses.setText("\n\n".join(lines) or "Nothing.")
        QTimer.singleShot(0, self, self.fit)  # New widgets count once they are shown.

    def _save(self) -> None:
        if self.name.text().strip():
            save_after_asking(self, self.name.text(), self._draft.scenario.machine, lambda name: self._finish())
        else:
            self._finish()

    def _finish(self) -> None:
        self._document.select_machine(self._draft.scenario.machine, self._draft.tabs.guesses)
        self.accept()
