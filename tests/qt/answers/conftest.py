"""Ways to work the tools, and to wait for the worker."""

import pytest
from PySide6.QtCore import Qt

PATIENCE_MS = 60_000


class Tools:
    def __init__(self, qtbot):
        self.qtbot = qtbot

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def suggestions(self, user):
        """The buttons on show, once the advice has come."""
        card = user.page.help
        self.wait(lambda: card.found)
        return [button for button in card.suggestions.buttons if button.isVisible()]

    def apply(self, user, wanted):
        """Clicks the first suggestion that `wanted` accepts, turning pages to find it."""
        self.suggestions(user)
        suggestion = next(each for each in user.page.help.found.suggestions if wanted(each))
        for _ in user.page.help.found.suggestions:
            if buttons := [each for each in self.suggestions(user) if each.suggestion is suggestion]:
                self.qtbot.mouseClick(buttons[0], Qt.MouseButton.LeftButton)
                return suggestion
            user.click("More suggestions")
        raise AssertionError(f"{suggestion.title} is on no page")

    def tune(self, user):
        user.click("Best settings")
        toolbox = user.window.answers.toolbox
        self.wait(lambda: not toolbox.tuning.running)
        return toolbox.toast.words.text()

    def open(self, user, title):
        user.click(title)
        return self.finished(user.dialog)

    def finished(self, panel):
        self.wait(lambda: not panel.search.running)
        return panel

    def double_click(self, table, item):
        table.scrollToItem(item)
        position = table.visualItemRect(item).center()
        self.qtbot.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=position)
        self.qtbot.mouseDClick(table.viewport(), Qt.MouseButton.LeftButton, pos=position)


@pytest.fixture
def tools(qtbot):
    return Tools(qtbot)
