"""An error that nobody expected is logged and shown, and the window goes on."""

import os
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer

from memsim.errors import InputError
from memsim.sources.store import data_folder
from memsim.units import MIB

if TYPE_CHECKING:
    from memsim_qt.window import Window

LARGEST_LOG = MIB
QUIET_MS = 5000  # For this long after its dialog closes, the same error gets no other.


class ErrorReporter:
    """For `sys.excepthook`, which is where Qt sends what a slot or an event handler raises."""

    def __init__(self, window: "Window") -> None:
        self._window = window
        self._is_showing = False
        self._latest = ""

    def __call__(self, kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        import traceback

        if isinstance(error, InputError):
            QTimer.singleShot(0, self._window, partial(self._window.report, "That could not be done", str(error)))
            return
        text = "".join(traceback.format_exception(kind, error, trace))
        # A fault in painting comes back with every frame, also the one that follows the dialog's closing.
        if text == self._latest:
            return
        self._latest = text
        details = self._details(text)
        log = _append_to_log(details)
        if sys.stderr:
            sys.stderr.write(text)
        if not self._is_showing:
            self._is_showing = True
            QTimer.singleShot(0, self._window, partial(self._show, details, log))

    def _details(self, trace: str) -> str:
        import json
        import platform
        from datetime import datetime

        from PySide6.QtCore import qVersion

        from memsim import __version__

        scenario = self._window.document.scenario
        question = json.dumps(scenario.to_json() | {"model": scenario.model.name})
        versions = f"MemSim {__version__}, Python {platform.python_version()}, Qt {qVersion()}, {platform.platform()}"
        details = f"{datetime.now():%Y-%m-%d %H:%M:%S} {versions}\n{trace}Scenario: {question}\n"
        return details.replace(f"{Path.home()}{os.sep}", f"~{os.sep}")  # People post these.

    def _show(self, details: str, log: Path | None) -> None:
        from memsim_qt.dialogs.error import ErrorDialog

        self._window.remember()
        dialog = ErrorDialog(self._window, details, log)
        dialog.finished.connect(self._closed)
        dialog.open()

    def _closed(self) -> None:
        self._is_showing = False
        QTimer.singleShot(QUIET_MS, self._window, self._forget)

    def _forget(self) -> None:
        self._latest = ""


def _append_to_log(details: str) -> Path | None:
    log = data_folder() / "errors.log"
    with suppress(OSError):
        log.parent.mkdir(parents=True, exist_ok=True)
        if log.exists() and log.stat().st_size > LARGEST_LOG:
            log.replace(log.with_suffix(".old.log"))
        with log.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(details + "\n")
        return log
    return None
