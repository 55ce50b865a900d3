"""The release, and the licences of what it is built with."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QWidget

from memsim import __version__
from memsim.sources.store import data_folder
from memsim_data import FOLDER
from memsim_qt.dialogs.dialog import Dialog
from memsim_qt.dialogs.parts import Rows
from memsim_qt.widgets import Label

LICENCES = FOLDER.parent / "licences"  # An installer brings the texts; a wheel's dependencies have their own.
COMPONENTS = (
    ("Qt and PySide6", "LGPL-3.0", "qt.io"),
    ("Python", "PSF-2.0", "python.org"),
    ("pyqtgraph", "MIT", "pyqtgraph.org"),
    ("NumPy", "BSD-3-Clause", "numpy.org"),
    ("pydantic", "MIT", "pydantic.dev"),
    ("huggingface_hub", "Apache-2.0", "github.com/huggingface/huggingface_hub"),
    ("psutil", "BSD-3-Clause", "github.com/giampaolo/psutil"),
    ("platformdirs", "MIT", "github.com/tox-dev/platformdirs"),
    ("nvidia-ml-py", "BSD-3-Clause", "nvidia.com"),
)
ABOUT = (
    "See how a language model sits across VRAM, RAM and SSD, how fast it serves, and what to type. "
    "Its memory figures follow the rules of llama.cpp, Ollama and vLLM, and it is affiliated with none of them."
)


class AboutDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, f"MemSim {__version__}", ABOUT, width=600)
        self.components = Rows("Licences", ("Built with", "Licence", "Source"), stretch=2)
        self.components.display(COMPONENTS, current=-1)
        self.components.setMinimumHeight(256)
        self.body.addWidget(self.components)
        self.body.addWidget(
            Label(f"Your models, machines and settings are in {data_folder()}", tone="muted", wrap=True)
        )
        self.add_button("About Qt", QApplication.aboutQt, aside=True, closes=False)
        if LICENCES.is_dir():
            self.add_button("Full licences", _show_licences, aside=True, closes=False)
        self.add_button("Close", default=True).setFocus()


def _show_licences() -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(LICENCES))
