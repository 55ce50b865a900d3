"""What all dialogs share: a heading, a body, a line for what went wrong, and buttons."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QDialog,
    QHBoxLayout,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from memsim.errors import InputError
from memsim_qt.controls.sidebar import focusable, order_focus
from memsim_qt.widgets import Label

LEAP = 100  # A dialog that grows by more pixels than this stays centred, and so on the screen.
Act = Callable[[], object]


def sentence(message: object) -> str:
    """Errors are written to follow "memsim: ". One that starts with a file's name keeps that name's spelling."""
    text = str(message)
    first = text.partition(" ")[0].replace("'", "")
    return (text[0].upper() + text[1:] if first.isalpha() and first.islower() else text).removesuffix(".") + "."


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str, about: str = "", width: int = 460) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self.setMinimumWidth(width)
        self.about = Label(about, tone="muted", wrap=True)
        self.body = QVBoxLayout()
        self.error = Label(tone="danger", wrap=True)
        self.error.setAccessibleName("Error")
        self.error.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._buttons = QHBoxLayout()
        self._buttons.addStretch()
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(20, 16, 20, 16)
        self._column.setSpacing(10)
        self._column.addWidget(Label(title, 16, bold=True, wrap=True))
        self._column.addWidget(self.about)
        self._column.addLayout(self.body, 1)
        self._column.addWidget(self.error)
        self._column.addSpacing(6)
        self._column.addLayout(self._buttons)
        self.about.setVisible(bool(about))
        self.error.hide()

    def add_button(
        self, text: str, act: Act | None = None, default: bool = False, aside: bool = False, closes: bool = True
    ) -> QPushButton:
        """Without `act` it only closes the dialog. An `InputError` from `act` is shown, and the dialog stays."""
        button = QPushButton(text)
        self._buttons.insertWidget(0 if aside else -1, button)
        button.setDefault(default)
        button.clicked.connect(partial(self._press, act, closes))
        return button

    def _press(self, act: Act | None, closes: bool) -> None:
        if act is None:
            self.reject()
        elif self.attempt(act) and closes:
            self.accept()

    def attempt(self, act: Act) -> bool:
        self.error.hide()
        try:
            act()
        except InputError as error:
            self.complain(error)
            return False
        return True

    def complain(self, error: InputError) -> None:
        self.error.setText(sentence(error))
        self.error.show()
        self.fit(shrink=False)

    def fit(self, shrink: bool = True) -> None:
        """Qt sizes a window without regard to how its labels wrap."""
        self._column.activate()
        height = self._column.totalHeightForWidth(self.width())
        growth = height - self.height()
        if growth > 0 or shrink:
            self.resize(self.width(), height)
        if self.isVisible() and growth > LEAP:
            self.move(self.x(), max(self.screen().availableGeometry().top(), self.y() - growth // 2))

    def _first_focus(self) -> QWidget:
        """Never a button that discards something, which a stray space would press."""
        buttons = [each for each in self.findChildren(QPushButton) if each.isDefault() and each.isEnabled()]
        first = next((each for each in focusable(self._column) if each.isVisibleTo(self) and each.isEnabled()), self)
        return self.focusWidget() or (buttons[0] if buttons and isinstance(first, QPushButton) else first)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            order_focus(self._column)
            self._first_focus().setFocus()
            self.resize(self.minimumWidth(), self.height())
            self.fit()
        super().showEvent(event)


class Message(Dialog):
    def __init__(self, parent: QWidget, title: str, message: str) -> None:
        super().__init__(parent, title)
        self.text = Label(sentence(message), wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.body.addWidget(self.text)
        self.add_button("OK", default=True)
