"""The real window, off screen, and a user to work it."""

import os

os.environ["QT_QPA_PLATFORM"] = "offscreen"

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QMimeData, QPoint, QPointF, QSettings, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLabel, QLineEdit, QPushButton

from memsim.scenario import Scenario
from memsim_qt.app import open_window
from memsim_qt.controls.choice import Choice
from memsim_qt.controls.search import SearchPopup
from memsim_qt.document import Document
from memsim_qt.theme import follow_system
from memsim_qt.widgets import Link
from memsim_qt.window import Window

START = {
    "model": "meta-llama/Llama-3.1-8B-Instruct",
    "quant": "Q4_K_M",
    "machine": {"gpus": ["rtx-4090"], "ram_gib": 64},
    "engine": {"name": "llama-server", "ctx_size": 8192, "parallel": 1},
}


# The off-screen platform says these of any popup or dialog. Every other warning fails its test.
OFF_SCREEN_LIMITS = r"^This plugin does not support (propagateSizeHints|raise|grabbing the keyboard)"


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.qt_log_ignore(OFF_SCREEN_LIMITS))


class User:
    """Works the window with the mouse and the keyboard alone."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    @property
    def scenario(self):
        return self.window.document.scenario

    @property
    def estimate(self):
        return self.window.document.estimate

    @property
    def page(self):
        return self.window.page

    def control(self, name):
        QApplication.processEvents()
        (choice,) = [each for each in self.window.findChildren(Choice, name) if each.isVisible()]
        return choice

    def errors(self):
        labels = self.window.sidebar.findChildren(QLabel)
        return [label.text() for label in labels if label.isVisible() and label.property("tone") == "danger"]

    def click(self, name):
        QApplication.processEvents()
        links = self.window.findChildren(Link)
        (link,) = [each for each in links if each.isVisible() and name in (each.accessibleName(), each.text())]
        self.qtbot.mouseClick(link, Qt.MouseButton.LeftButton)

    def tab(self, title):
        bar = self.window.tabs.tabBar()
        index = [bar.tabText(index) for index in range(bar.count())].index(title)
        self.qtbot.mouseClick(bar, Qt.MouseButton.LeftButton, pos=bar.tabRect(index).center())

    def type(self, name, text):
        choice = self.control(name)
        choice.lineEdit().selectAll()
        self.qtbot.keyClicks(choice, text)
        self.qtbot.keyClick(choice, Qt.Key.Key_Return)

    def pick(self, name, label):
        choice = self.control(name)
        choice.setFocus()
        choice.showPopup()
        QApplication.processEvents()
        row = [choice.itemText(row).split("   ")[0] for row in range(choice.count())].index(label)
        choice.view().setCurrentIndex(choice.model().index(row, 0))
        self.qtbot.keyClick(choice.view(), Qt.Key.Key_Return)

    def search(self, name, query):
        self.qtbot.mouseClick(self.control(name), Qt.MouseButton.LeftButton)
        self.finish_search(query)

    def finish_search(self, query):
        (popup,) = [each for each in self.window.findChildren(SearchPopup) if each.isVisible()]
        self.qtbot.keyClicks(popup.query, query)
        self.qtbot.keyClick(popup.query, Qt.Key.Key_Return)

    def press(self, keys):
        """A shortcut, with the focus where it is."""
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)
        QTest.keySequence(self.window.focusWidget() or self.window, keys)

    def menu(self, *titles):
        """Works down the menu bar by the start of each title."""
        menu = self.window.menuBar()
        for title in titles:
            (action,) = [each for each in menu.actions() if each.text().replace("&", "").startswith(title)]
            assert action.isEnabled()
            if menu := action.menu():
                menu.aboutToShow.emit()
        action.trigger()

    def dialogs(self):
        QApplication.processEvents()
        return [each for each in self.window.findChildren(QDialog) if each.isVisible()]

    @property
    def dialog(self):
        """The one that was opened last."""
        return self.dialogs()[-1]

    def dialog_text(self):
        return "\n".join(label.text() for label in self.dialog.findChildren(QLabel) if label.isVisible())

    def push(self, text):
        buttons = self.dialog.findChildren(QPushButton)
        (button,) = [each for each in buttons if each.isVisible() and each.text() == text]
        assert button.isEnabled()
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    def fill(self, name, text):
        (field,) = [each for each in self.dialog.findChildren(QLineEdit) if each.accessibleName() == name]
        field.clear()
        self.qtbot.keyClicks(field, text)

    def choose_file(self, path):
        (dialog,) = [each for each in self.dialogs() if isinstance(each, QFileDialog)]
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def paste(self, text):
        QApplication.clipboard().setText(text)
        self.press("Ctrl+V")

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        how = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
        for event in (QDragEnterEvent(QPointF(600, 300), *how), QDropEvent(QPointF(600, 300), *how)):
            QApplication.sendEvent(self.window, event)
            assert event.isAccepted()

    def plot(self):
        """The curve, once it is up to date."""
        plots = self.page.plots
        self.qtbot.waitUntil(lambda: plots.curve is not None and not plots.pending.isActive())
        QApplication.processEvents()
        return plots.curve

    def drag_marker(self, *settings):
        curve = self.plot()
        marker, position = curve.marker, curve.marker.centre.toPoint()
        self.qtbot.mousePress(marker, Qt.MouseButton.LeftButton, pos=position)
        for setting in settings:
            position = QPoint(round(curve.to_pixels(curve.x_of(setting), 0).x()), position.y())
            self.qtbot.mouseMove(marker, position)
            QApplication.processEvents()
        self.qtbot.mouseRelease(marker, Qt.MouseButton.LeftButton, pos=position)


@pytest.fixture(scope="session")
def themed(qapp, tmp_path_factory):
    # Qt's file dialog keeps its own history.
    QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, str(tmp_path_factory.mktemp("qt")))
    follow_system(qapp)
    return qapp


@pytest.fixture(autouse=True)
def no_leaked_widgets(themed):
    before = set(themed.topLevelWidgets())
    yield
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert [widget for widget in themed.topLevelWidgets() if widget not in before] == []


@pytest.fixture
def start(qtbot):
    """Opens a window on the starting scenario, with any of its keys replaced."""
    windows = []

    def start_window(**changes):
        window = Window(Document(Scenario.parse(START | changes)))
        qtbot.addWidget(window)
        windows.append(window)  # pytest-qt holds it only weakly.
        window.resize(1366, 680)
        with qtbot.waitExposed(window):
            window.show()
        return User(qtbot, window)

    return start_window


@pytest.fixture
def launch(qtbot):
    """Starts as the app does, with what the last start left."""
    windows = []

    def launch_window(file=None):
        windows.append(window := open_window(file))
        qtbot.addWidget(window)
        window.resize(1366, 680)
        QApplication.processEvents()
        return User(qtbot, window)

    return launch_window


@pytest.fixture
def user(start):
    return start()
