import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLabel

from memsim_qt.views.working import WorkingPopup

MOE = "Qwen/Qwen3.5-35B-A3B"


def popups(user):
    return [each for each in user.page.findChildren(WorkingPopup) if each.isVisible()]


def ask(user, view, spot):
    user.qtbot.mouseClick(view, Qt.MouseButton.LeftButton, pos=spot.box.center().toPoint())
    (popup,) = popups(user)
    shown = [label.text() for label in popup.findChildren(QLabel)]
    assert popup.working.terms
    assert all({term.name, term.arithmetic, term.meaning} <= set(shown) for term in popup.working.terms)
    working = popup.working
    user.qtbot.keyClick(popup, Qt.Key.Key_Escape)
    assert popups(user) == []
    return working


@pytest.mark.parametrize(("engine", "quant"), [("llama-server", "Q4_K_M"), ("ollama", "Q4_K_M"), ("vllm", "FP16")])
def test_every_segment_and_figure_shows_its_working(start, engine, quant):
    user = start(model=MOE, engine=engine, quant=quant, machine={"gpus": ["rtx-3060"] * 2, "ram_gib": 64})
    stack, figures = user.page.memory.stack, user.page.summary.figures
    sizes = [size for bar in stack.bars for _, size in bar.segments]
    assert [ask(user, stack, spot).total for spot in stack.spots()] == pytest.approx(sizes, rel=1e-3)
    assert len([ask(user, figures, spot) for spot in figures.spots()]) == 5


def test_the_keyboard_asks_too_and_an_edit_closes_the_answer(user):
    figures = user.page.summary.figures
    user.window.activateWindow()
    figures.setFocus()
    user.qtbot.waitUntil(figures.hasFocus)
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Right, Qt.Key.Key_Return):
        user.qtbot.keyClick(figures, key)
    (popup,) = popups(user)
    assert popup.text.startswith("First token")
    assert popup.working.total == pytest.approx(user.estimate.speed.ttft_ms / 1000, rel=1e-3)
    user.window.document.edit("workload", "prompt_tokens", 2048)
    assert popups(user) == []


def test_the_working_can_be_copied(user):
    stack = user.page.memory.stack
    user.qtbot.mouseClick(stack, Qt.MouseButton.LeftButton, pos=stack.spots()[1].box.center().toPoint())
    user.click("Copy the working")
    assert user.estimate.memory_working("gpu0", "context").terms[0].arithmetic in QApplication.clipboard().text()
