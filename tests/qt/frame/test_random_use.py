"""Thousands of seeded actions. pytest-qt fails the test on any exception in a slot, and on any Qt warning."""

import os
import random

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication, QDialog

from memsim.estimate import estimate
from memsim_qt.controls.choice import Choice
from memsim_qt.controls.engines import ENGINE_TITLES
from memsim_qt.controls.search_choice import SearchChoice
from memsim_qt.frame.examples import examples
from memsim_qt.widgets import Link

ACTIONS = int(os.environ.get("MEMSIM_RANDOM_ACTIONS", 2000))
SEED = int(os.environ.get("MEMSIM_RANDOM_SEED", 7))
TYPED = ("0", "1", "3", "17", "48K", "1M", "0.5", "all", "auto", "-1", "1e9", "nan", "<b>", "3,1", "DDR4-3200")
DIALOGS = (("Machine", "Saved"), ("Machine", "Custom"), ("File", "Imported"), ("Edit", "Paste a"), ("Help", "About"))


def shown(user, kind):
    return [each for each in user.window.sidebar.findChildren(kind) if each.isVisible() and each.isEnabled()]


def step_a_box(user, rng):
    user.qtbot.keyClick(rng.choice(shown(user, Choice)), rng.choice([Qt.Key.Key_Up, Qt.Key.Key_Down]))


def pick(user, rng):
    choice = rng.choice(shown(user, Choice))
    choice.chosen.emit(rng.choice(choice.options()).value)


def type_something(user, rng):
    choice = rng.choice([each for each in shown(user, Choice) if each.isEditable()])
    choice.lineEdit().setText(rng.choice(TYPED))
    user.qtbot.keyClick(choice, Qt.Key.Key_Return)


def search(user, rng):
    choice = rng.choice(shown(user, SearchChoice))
    user.search(choice.objectName(), rng.choice(choice.options()).label[:9])


def change_tab(user, rng):
    user.tab(rng.choice(list(ENGINE_TITLES.values())))


def fold_or_change_plot(user, rng):
    rng.choice([each for each in user.window.findChildren(Link) if each.isVisible() and each.isCheckable()]).click()


def nudge_marker(user, rng):
    if (curve := user.page.plots.curve) and curve.marker.isVisible():
        user.qtbot.keyClick(curve.marker, rng.choice([Qt.Key.Key_Left, Qt.Key.Key_Right]))


def undo_and_perhaps_redo(user, rng):
    if user.window.document.can_undo:
        before = user.scenario
        user.menu("Edit", "Undo")
        if rng.random() < 0.5:
            user.menu("Edit", "Redo")
            assert user.scenario == before


def open_example(user, rng):
    user.menu("Examples", rng.choice([each for each in examples() if not each.tool]).title)


def paste_own_command(user, rng):
    user.menu("Edit", "Copy the launch command")
    next(each for each in user.window.menuBar().actions()[1].menu().actions() if each.text() == "&Paste").trigger()


def open_dialog(user, rng):
    user.menu(*rng.choice(DIALOGS))


WEIGHTS = {step_a_box: 25, pick: 20, type_something: 20, change_tab: 6, fold_or_change_plot: 5, nudge_marker: 8}
WEIGHTS |= {undo_and_perhaps_redo: 10, search: 1, open_example: 3, paste_own_command: 1, open_dialog: 1}


def test_random_use_always_agrees_with_estimate(launch):
    user, rng, verdicts = launch(), random.Random(SEED), set()
    user.plot()
    for count, act in enumerate(rng.choices(list(WEIGHTS), list(WEIGHTS.values()), k=ACTIONS)):
        act(user, rng)
        if count % 8 == 0 or user.window.findChild(QDialog):  # Most of the time would go on frames and curves.
            for dialog in user.dialogs():
                user.qtbot.keyClick(dialog, Qt.Key.Key_Escape)
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        placement = user.estimate.placement
        assert user.estimate == estimate(user.scenario)
        assert user.page.summary.pill.verdict is placement.verdict
        assert user.page.command.text.toPlainText() == placement.command
        assert user.window.tabs.tabText(user.window.tabs.currentIndex()) == ENGINE_TITLES[user.scenario.engine.name]
        verdicts.add(placement.verdict)
    assert len(verdicts) >= 6
    user.window.close()
    assert launch().scenario == user.scenario
