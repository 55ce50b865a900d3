"""Drags and edits, each timed until it has been painted."""

import random
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from memsim_qt.answers.jobs.parcels import pack
from memsim_qt.answers.jobs.tables import models_that_run
from memsim_qt.answers.search import Search
from memsim_qt.window import Window
from tools.benchmark.cases import unseen
from tools.benchmark.timing import Clock, Result, p95
from tools.benchmark.user import finish_plot, pause, random_pick, repaint, settle, window_on

MOVES = 60
PICKS = 40
FRAME_MS = 8


def measure(case: str, clock: Clock) -> list[Result]:
    with window_on(case) as window:
        results = [Result("Marker drag, p95", p95(_drag(window, clock, lambda: None)), 8)]
        scenarios, search = unseen(case), Search(window)

        def keep_searching() -> None:
            if not search.running:
                search.start(models_that_run, pack(next(scenarios)), 0, None)

        window.document.replace(next(scenarios))
        results.append(Result("Marker drag while a search runs, p95", p95(_drag(window, clock, keep_searching)), 16))
        search.cancel()
        answers, curves = _pick(window, clock, partial(window.document.replace, next(scenarios)))
        return [*results, Result("Any control, p95", p95(answers), 16), Result("Its curve, p95", p95(curves), 50)]


def _drag(window: Window, clock: Clock, between_moves: Callable[[], None]) -> list[float]:
    """From side to side. Only the moves that change the scenario count."""
    settle(window)
    assert window.page.plots.curve
    marker, times = window.page.plots.curve.marker, []
    position, span = marker.centre.toPoint(), marker.width() - 100
    QTest.mousePress(marker, Qt.MouseButton.LeftButton, pos=position)
    for move in range(MOVES):
        between_moves()
        position, before = QPoint(60 + abs(move * 19 % (2 * span) - span), position.y()), window.document.scenario
        elapsed = clock.time(QTest.mouseMove, marker, position) + clock.time(repaint)
        if window.document.scenario is not before:
            times.append(elapsed)
        pause(FRAME_MS)
    QTest.mouseRelease(marker, Qt.MouseButton.LeftButton, pos=position)
    return times


def _pick(window: Window, clock: Clock, go_back: Callable[[], None]) -> tuple[list[float], list[float]]:
    """The times to the answer and to its curve. Each pick is made from the case itself, so that it stays as large."""
    chance = random.Random(0)
    answers: list[float] = []
    curves: list[float] = []
    while len(answers) < PICKS:
        go_back()
        finish_plot(window)
        before, pick = window.document.scenario, random_pick(window, chance)
        elapsed = clock.time(pick) + clock.time(repaint)
        if window.document.scenario is not before:
            answers.append(elapsed)
            curves.append(elapsed + clock.time(finish_plot, window))
    return answers, curves
