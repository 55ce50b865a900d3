"""`memsim-qt [FILE]`."""

import argparse
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from memsim import __version__
from memsim.errors import InputError
from memsim.scenario import Scenario
from memsim_data import FOLDER
from memsim_qt.document import Document
from memsim_qt.theme import follow_system
from memsim_qt.window import Window

FIRST_SCENARIO = {
    "model": "Qwen/Qwen3.5-35B-A3B",
    "quant": "Q4_K_M",
    "machine": {"gpus": ["rtx-3070-ti-laptop"], "ram_gib": 64, "ram_type": "DDR5-4800"},
    "engine": {"name": "llama-server", "ctx_size": "128K", "parallel": 2},
    "workload": {"prompt_tokens": 2048, "output_tokens": 512, "concurrency": 2},
}


def open_window(file: Path | None) -> Window:
    """A file that can't be used still gets a window, which says why: there may be no terminal to say it in."""
    problem = ""
    scenario = None
    if file:
        from memsim.sources.scenario_file import read_scenario  # Only a file pays for this import.

        try:
            scenario = read_scenario(file)
        except InputError as error:
            problem = str(error)
    window = Window(Document(scenario or Scenario.parse(FIRST_SCENARIO)))
    window.show()
    if problem:
        window.report("The scenario could not be opened", problem)
    return window


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="memsim-qt", description="Open the MemSim window.")
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a scenario to start from")
    parser.add_argument("--version", action="version", version=f"MemSim {__version__}")
    file = parser.parse_args(arguments).file
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own handler never runs inside Qt's event loop.
    app = QApplication(sys.argv[:1])
    app.setApplicationName("MemSim")
    app.setWindowIcon(QIcon(str(FOLDER / "icon.svg")))
    follow_system(app)
    window = open_window(file)
    status = app.exec()
    window.deleteLater()
    return status
