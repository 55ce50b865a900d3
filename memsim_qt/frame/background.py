"""Waiting for a driver or a server, without holding up the window."""

from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from threading import Event, Thread

from PySide6.QtCore import QObject, QTimer, Signal

from memsim.errors import InputError

POLL_MS = 25
Work = Callable[[Callable[[str], None], Event], object]  # Is given a way to tell its progress, and a sign to stop.


class Background(QObject):
    """One piece of work at a time. The thread touches nothing of Qt's, so it may outlive its dialog and the app."""

    progressed = Signal(str)
    succeeded = Signal(object)
    refused = Signal(object)  # An `InputError`.
    ended = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._cancel = Event()
        self._news: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._poll = QTimer(self, interval=POLL_MS)
        self._poll.timeout.connect(self._deliver)

    @property
    def running(self) -> bool:
        return self._poll.isActive()

    def start(self, work: Work) -> None:
        self.cancel()
        cancel, news = self._cancel, self._news = Event(), SimpleQueue[Callable[[], None]]()

        def run() -> None:
            try:
                result = work(lambda step: news.put(lambda: self.progressed.emit(step)), cancel)
            except Exception as error:
                news.put(partial(self._fail, error))
            else:
                news.put(partial(self._succeed, result))

        Thread(target=run, daemon=True).start()
        self._poll.start()

    def cancel(self) -> None:
        """Whatever the work still reports is dropped."""
        self._cancel.set()
        if self.running:
            self._poll.stop()
            self.ended.emit()

    def _deliver(self) -> None:
        while self.running and not self._news.empty():
            self._news.get()()

    def _succeed(self, result: object) -> None:
        self.cancel()
        self.succeeded.emit(result)

    def _fail(self, error: Exception) -> None:
        self.cancel()
        if not isinstance(error, InputError):
            raise error
        self.refused.emit(error)
