import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication, QWidget

from memsim_qt.app import main
from memsim_qt.controls.choice import Choice
from memsim_qt.controls.engines import ENGINE_TITLES
from memsim_qt.frame.errors import ErrorReporter
from memsim_qt.theme import DARK, LIGHT
from memsim_qt.views.bars import COMPUTE, CONTEXT, EXPERTS, OVERHEAD, WEIGHTS
from memsim_qt.views.summary import PILL_COLOURS
from memsim_qt.widgets import Painted

FIRST_FRAME = """
import sys
from PySide6.QtWidgets import QApplication
from memsim_qt import app
from memsim_qt.views.stack import Stack

def report(*_):
    late = ("pyqtgraph", "huggingface_hub", "memsim_qt.dialogs", "memsim.sources.models", "memsim.sources.detect")
    print(any(name in sys.modules for name in late))
    QApplication.exit(0)

Stack.draw = report
sys.exit(app.main([]))
"""

FILE_EVENT = """
import sys
from PySide6.QtGui import QFileOpenEvent
from memsim_qt import app
from memsim_qt.frame.application import Application
from memsim_qt.window import Window

def send(self):
    self.sendEvent(self, QFileOpenEvent(sys.argv[1]))
    (window,) = [each for each in self.topLevelWidgets() if isinstance(each, Window)]
    print(window.document.tabs.origin.path.name)
    return 0

Application.exec = send
sys.exit(app.main([]))
"""


def test_the_first_frame_comes_before_plots_dialogs_and_readers():
    run = subprocess.run([sys.executable, "-c", FIRST_FRAME], capture_output=True, text=True, timeout=60)
    assert (run.returncode, run.stdout.split()[0], run.stderr) == (0, "False", "")


@pytest.mark.parametrize("tab", ENGINE_TITLES.values())
def test_each_tab_fits_a_small_screen_and_names_its_widgets(user, tab):
    user.tab(tab)
    user.plot()
    for area in (user.window.sidebar, user.page.area):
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
        pairs += [(ink, ground) for ink in inks for ground in (theme.card, theme.window, theme.field)]
        pairs += [(theme.text, theme.track), (theme.muted, theme.track), (theme.on_accent, theme.accent)]
    assert [pair for pair in pairs if contrast(*pair) < 4.5] == []


def test_the_first_start_fits_a_small_screen_with_its_offer(launch):
    user = launch()
    assert user.window.notice.isVisible()
    assert user.window.sidebar.verticalScrollBar().maximum() == 0


def test_tab_goes_down_the_side_panel_and_then_to_the_answer(user):
    user.tab("vLLM")
    user.click("Advanced Machine settings")
    user.press("Shift")
    user.control("model").setFocus()
    stops = []
    while (widget := user.window.focusWidget()) is not user.window.tabs.tabBar():
        assert user.window.sidebar.isAncestorOf(widget)
        assert widget.accessibleName() or widget.text()
        stops.append(widget)
        user.qtbot.keyClick(widget, Qt.Key.Key_Tab)
    choices = [each for each in stops if isinstance(each, Choice)]
    assert set(choices) == {each for each in user.window.sidebar.findChildren(Choice) if each.isVisible()}
    places = [each.mapTo(user.window, QPoint()).toTuple()[::-1] for each in choices]
    assert places == sorted(places)


def test_an_unexpected_error_is_shown_and_logged_once_and_loses_nothing(launch, monkeypatch, memsim_home, capsys):
    user = launch()
    user.type("prompt_tokens", "3K")
    before = user.scenario
    with monkeypatch.context() as broken:
        broken.setattr(sys, "excepthook", ErrorReporter(user.window))
        broken.setattr("memsim_qt.document.estimate", lambda scenario: 1 / 0)
        for _ in range(3):
            user.type("prompt_tokens", "5K")
    assert len(user.dialogs()) == 1
    user.push("Copy details")
    details = QApplication.clipboard().text()
    assert "ZeroDivisionError" in details
    assert '"prompt_tokens": 3072' in details
    assert (memsim_home / "errors.log").read_text(encoding="utf-8") == details + "\n"
    user.push("Go on")
    assert user.scenario == before == launch().scenario


def test_the_self_test_leaves_the_users_data_alone(monkeypatch, memsim_home):
    reports = []
    monkeypatch.setattr("memsim_qt.selftest.run", lambda report: reports.append(report) or 3)
    assert (main(["--self-test"]), main(["--self-test", "report.txt"])) == (3, 3)
    assert (reports, list(memsim_home.iterdir())) == ([None, Path("report.txt")], [])


def test_macos_opens_a_file_by_an_event(tmp_path):
    (file := tmp_path / "mine.memsim").write_text('{"model": "Qwen3-8B"}')
    run = subprocess.run([sys.executable, "-c", FILE_EVENT, file], capture_output=True, text=True, timeout=60)
    assert (run.returncode, run.stdout.strip()) == (0, "mine.memsim"), run.stderr
