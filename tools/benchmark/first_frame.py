"""Opens a bare window, or MemSim's, and prints the wall clock and its own CPU time once it has been painted."""

import os
import sys
import time

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication, QLabel, QMainWindow


class Watcher(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            QTimer.singleShot(0, _report)  # By then its children are painted too, and the frame is on the screen.
        return False


def _report() -> None:
    print(time.time(), time.process_time(), flush=True)
    os._exit(0)


def _run_watched(app: QApplication) -> int:
    (window,) = (each for each in app.topLevelWidgets() if each.isVisible())
    window.installEventFilter(Watcher(window))
    return run()


if __name__ == "__main__":
    run = QApplication.exec
    QApplication.exec = _run_watched  # type: ignore[method-assign, assignment]
    if sys.argv[1] == "bare":
        app, window = QApplication([]), QMainWindow()
        window.setCentralWidget(QLabel("Hello"))
        window.resize(1366, 820)
        window.show()
        app.exec()
    else:
        from memsim_qt.app import main

        main([])
