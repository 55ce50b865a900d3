"""The real window, and the ways in which the benchmark works it."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from memsim.scenario import Scenario
from memsim_qt.app import start
from memsim_qt.controls.choice import Choice
from memsim_qt.controls.machine import CUSTOM
from memsim_qt.frame.session import Session
from memsim_qt.tabs import Tabs
from memsim_qt.window import Window
from tools.benchmark.cases import CASES

PATIENCE_S = 120


@contextmanager
def window_on(case: str) -> Iterator[Window]:
    """With its plot drawn and its advice found."""
    Session(is_kept=True).save(Tabs.of(Scenario.parse(CASES[case])))
    app, window = start(None)
    settle(window)
    yield window
    window.deleteLater()
    app.shutdown()


def pause(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def wait_until(done: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not done():
        if time.monotonic() > deadline:
            raise TimeoutError("the window never finished")
        pause(2)


def repaint() -> None:
    """Lays out and paints what has changed. Timers wait, as they do for a frame that is due."""
    QApplication.sendPostedEvents()
    QApplication.sendPostedEvents()  # A new layout asks for a paint in its turn.


def finish_plot(window: Window) -> None:
    while window.page.plots.pending.isActive():
        QApplication.processEvents()
    repaint()


def settle(window: Window) -> None:
    wait_until(lambda: window.page.plots.curve and window.page.help.found)
    finish_plot(window)


def random_pick(window: Window, chance: random.Random) -> Callable[[], object]:
    """Any option of any control on show, but the one that opens a dialog."""
    choice = chance.choice([each for each in window.sidebar.findChildren(Choice) if _is_usable(each)])
    option = chance.choice([each for each in choice.options() if each != CUSTOM])
    return partial(choice.chosen.emit, option.value)


def _is_usable(choice: Choice) -> bool:
    return choice.isVisible() and choice.isEnabled()
