import json
import random
import subprocess
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication, QWidget

from memsim.estimate import estimate
from memsim.scenario import Scenario
from memsim_qt.app import FIRST_SCENARIO, open_window
from memsim_qt.controls.choice import Choice
from memsim_qt.controls.engines import ENGINE_TITLES
from memsim_qt.dialogs.dialog import Message
from memsim_qt.theme import DARK, LIGHT
from memsim_qt.views.bars import COMPUTE, CONTEXT, EXPERTS, OVERHEAD, WEIGHTS
from memsim_qt.views.summary import PILL_COLOURS
from memsim_qt.widgets import Link, Painted

FIRST_FRAME = """
import sys
from PySide6.QtWidgets import QApplication
from memsim_qt import app
from memsim_qt.views.stack import Stack

def report(*_):
    print("pyqtgraph" in sys.modules)
    QApplication.exit(0)

Stack.draw = report
sys.exit(app.main([]))
"""


def test_the_first_frame_comes_before_pyqtgraph():
    run = subprocess.run([sys.executable, "-c", FIRST_FRAME], capture_output=True, text=True, timeout=60)
    assert (run.returncode, run.stdout.split()[0], run.stderr) == (0, "False", "")


def test_a_file_opens_on_its_engines_tab(qtbot, tmp_path):
    scenario = FIRST_SCENARIO | {"engine": "ollama"}
    (file := tmp_path / "mine.json").write_text(json.dumps(scenario))
    qtbot.addWidget(window := open_window(file))
    qtbot.waitUntil(lambda: window.document.scenario == Scenario.parse(scenario))
    assert window.tabs.tabText(window.tabs.currentIndex()) == "Ollama"


def test_a_bad_file_is_reported_in_the_window(qtbot, tmp_path):
    qtbot.addWidget(window := open_window(tmp_path / "missing.json"))
    qtbot.waitUntil(lambda: window.findChild(Message) is not None)
    assert "missing.json" in window.findChild(Message).text.text()


@pytest.mark.parametrize("tab", ENGINE_TITLES.values())
def test_each_tab_fits_a_small_screen_and_names_its_widgets(user, tab):
    user.tab(tab)
    user.plot()
    for area in (user.window.sidebar, user.window.tabs.currentWidget()):
        assert (area.verticalScrollBar().maximum(), area.horizontalScrollBar().maximum()) == (0, 0)
    ours = [widget for widget in user.window.findChildren(QWidget) if isinstance(widget, Choice | Painted)]
    assert all(widget.accessibleName() for widget in ours)


def test_the_window_follows_the_systems_scheme(user, themed):
    for scheme, theme in ((Qt.ColorScheme.Dark, DARK), (Qt.ColorScheme.Light, LIGHT)):
        user.plot()
        themed.styleHints().colorSchemeChanged.emit(scheme)
        assert user.plot().grab().toImage().pixelColor(2, 2).name() == theme.card
        assert user.window.sidebar.grab().toImage().pixelColor(4, 4).name() == theme.card


def contrast(one, other):
    def luminance(name):
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in QColor(name).getRgbF()[:3]]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    return max(luminance(one), luminance(other)) / min(luminance(one), luminance(other))


def test_text_has_enough_contrast():
    pairs = [("#ffffff", colour) for colour in PILL_COLOURS.values()]
    pairs += [(kind.ink, kind.colour) for kind in (WEIGHTS, EXPERTS, CONTEXT, COMPUTE, OVERHEAD)]
    for theme in (LIGHT, DARK):
        inks = (theme.text, theme.muted, theme.accent, theme.second, theme.caution, theme.danger, *theme.gpu_layers)
        pairs += [(ink, theme.card) for ink in inks] + [(theme.muted, theme.track), (theme.on_accent, theme.accent)]
    assert [pair for pair in pairs if contrast(*pair) < 4.5] == []


def test_random_use_always_agrees_with_estimate(user):
    rng = random.Random(7)
    for _ in range(120):
        if rng.random() < 0.1:
            user.tab(rng.choice(list(ENGINE_TITLES.values())))
        elif rng.random() < 0.2:
            rng.choice(
                [link for link in user.window.findChildren(Link) if link.isVisible() and link.isCheckable()]
            ).click()
        else:
            choice = rng.choice([each for each in user.window.findChildren(Choice) if each.isVisible()])
            choice.chosen.emit(rng.choice(choice.options()).value)
        QApplication.processEvents()
        assert user.errors() == []
        assert user.estimate == estimate(user.scenario)
        assert user.page.summary.pill.verdict is user.estimate.placement.verdict
