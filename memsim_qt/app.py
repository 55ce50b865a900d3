"""`memsim-qt [FILE]`. Importing this module loads no Qt, and does nothing."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from memsim import __version__

if TYPE_CHECKING:
    from memsim_qt.frame.application import Application
    from memsim_qt.frame.session import Session
    from memsim_qt.window import Window


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parse(arguments)
    if "self_test" in options:
        from memsim_qt import selftest

        return selftest.run(options.self_test)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own handler never runs inside Qt's event loop.
    app, window = start(options.file)
    from memsim_qt.frame.errors import ErrorReporter

    sys.excepthook = ErrorReporter(window)
    status = app.exec()
    window.deleteLater()
    return status


def start(file: Path | None) -> "tuple[Application, Window]":
    """All that comes before the event loop."""
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # Else it searches every installed package for them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The plots' NumPy would start a spinning thread for each core.
    gc.disable()  # What is made from here to the first frame lives to the end, so collecting would only cost time.
    from memsim_qt.frame.application import Application
    from memsim_qt.frame.session import Session
    from memsim_qt.theme import follow_system

    app, session = Application(), Session.load()
    follow_system(app, session.appearance)
    # Under a style sheet Qt styles a widget anew each time that it or a parent joins a layout.
    sheet = app.styleSheet()
    app.setStyleSheet("")
    window = open_window(file, session, before_showing=partial(app.setStyleSheet, sheet))
    app.opened.connect(window.open_path)
    gc.freeze()
    gc.enable()
    return app, window


def open_window(
    file: Path | None, session: "Session | None" = None, before_showing: Callable[[], None] = lambda: None
) -> "Window":
    """A file that can't be used still gets a window, which says why: there may be no terminal to say it in."""
    from PySide6.QtCore import QTimer

    from memsim_qt.document import Document
    from memsim_qt.frame.examples import examples
    from memsim_qt.frame.session import Session
    from memsim_qt.window import Window

    session = session or Session.load()
    try:
        window = Window(Document(session.tabs or examples()[0].scenario), session)
    except Exception:
        if not session.tabs:
            raise
        return open_window(file, session.abandon(), before_showing)  # Else it would fail the same way at every start.
    if session.offers_detection:
        window.commands.offer_detection()
    before_showing()
    window.show()
    if file:  # Inside the event loop, where any error gets its dialog.
        QTimer.singleShot(0, window, partial(window.open_path, file))
    if session.problem:
        window.notice.tell(session.problem)
    return window


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="memsim-qt", description="Open the MemSim window.")
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a scenario, a model, a command or a log")
    parser.add_argument("--version", action="version", version=f"MemSim {__version__}")
    parser.add_argument(
        "--self-test",
        nargs="?",
        type=Path,
        default=argparse.SUPPRESS,
        metavar="REPORT_FILE",
        help="check this installation, without touching what you have saved",
    )
    return parser.parse_args(arguments)
