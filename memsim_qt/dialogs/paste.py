"""A box to paste or type in, with a word on what it takes."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from memsim_qt.dialogs.dialog import Dialog
from memsim_qt.dialogs.parts import TextBox
from memsim_qt.document import Document
from memsim_qt.frame.recognise import Found, recognise_text


class Purpose(NamedTuple):
    title: str
    about: str
    sample: str


ANYTHING = Purpose(
    "Paste a command or a log",
    "A llama-server or vllm serve command, a Modelfile with OLLAMA_* settings, an engine's start-up log, the output of "
    "ollama ps, or a config.json. Nothing is run, and nothing leaves this computer.",
    "llama-server -m Qwen3-32B-Q4_K_M.gguf -c 32768 -ngl 99",
)
BENCHMARK = Purpose(
    "Calibrate with a benchmark",
    "Set the machine to the one that you measured. Then paste the output of llama-bench (JSON, CSV or its table), of "
    "ollama run --verbose, or of vllm bench serve. MemSim corrects that machine's speeds to match.",
    "The output of: llama-bench -m MODEL.gguf -o json",
)


class PasteDialog(Dialog):
    def __init__(
        self, parent: QWidget, document: Document, use: Callable[[Found], None], purpose: Purpose = ANYTHING
    ) -> None:
        super().__init__(parent, purpose.title, purpose.about, width=680)
        self.text = TextBox("Text to read")
        self.text.setPlaceholderText(purpose.sample)
        self.body.addWidget(self.text)
        self.add_button("Cancel")
        read = self.add_button(
            "Read", lambda: use(recognise_text(self.text.toPlainText(), document.scenario)), default=True
        )
        QShortcut(QKeySequence("Ctrl+Return"), self).activated.connect(read.click)
        self.text.setFocus()
