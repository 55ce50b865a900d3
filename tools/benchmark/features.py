"""The window's other features, each used once and timed until its result has been painted."""

from collections.abc import Callable
from functools import partial

import psutil
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from memsim.sources.store import data_folder
from memsim_qt.answers.exports import picture
from memsim_qt.answers.saving import as_png
from memsim_qt.answers.search import Search
from tools.benchmark import samples
from tools.benchmark.cases import LARGE, unseen
from tools.benchmark.timing import Clock, Result
from tools.benchmark.user import finish_plot, repaint, settle, wait_until, window_on

TOOLS = {"tune": "Best settings", "shortlist": "What runs here?", "size": "Size a deployment", "compare": "Compare"}


def measure(case: str, clock: Clock) -> list[Result]:
    with window_on(case) as window:
        document, scenarios, large = window.document, unseen(case), case == LARGE

        def used(title: str, act: Callable[[], object]) -> Result:
            document.replace(next(scenarios))
            settle(window)
            start = _with_searches(clock)
            act()
            repaint()
            wait_until(lambda: not any(each.running for each in window.findChildren(Search)))
            repaint()
            result = Result(f"Window: {title}", _with_searches(clock) - start)
            for other in QApplication.topLevelWidgets():
                if other is not window:
                    other.close()
            return result

        def ask_for_help() -> None:
            document.replace(next(scenarios))
            settle(window)

        def change_tab() -> None:
            window.select_tab(window.tabs.count() - 1)
            repaint()
            finish_plot(window)

        stack, gguf = window.page.memory.stack, samples.write_gguf(data_folder(), large)
        segment = stack.spots()[0].box.center().toPoint()
        return [
            used("What would help", ask_for_help),
            *(used(title, partial(window.answers.show, tool)) for tool, title in TOOLS.items()),
            used("a segment's working", lambda: QTest.mouseClick(stack, Qt.MouseButton.LeftButton, pos=segment)),
            used("picture", lambda: as_png(picture(window.page, document.estimate))),
            used("a new tab, with its plot", change_tab),
            used("pasted log", lambda: window.intake.take_text(samples.log(large))),
            used("opened GGUF", partial(window.open_path, gguf)),
        ]


def _with_searches(clock: Clock) -> float:
    """The clock, which when it counts CPU time must count that of the search process too."""
    children = psutil.Process().children() if clock.cpu else []
    return clock.now() + 1000 * sum(sum(child.cpu_times()[:2]) for child in children)
