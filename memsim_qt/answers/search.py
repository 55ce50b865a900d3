"""The window's end of the worker: start a search, hear what it finds, and never hear from an older one."""

import sys
import time
from functools import cache
from itertools import count
from types import ModuleType
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from PySide6.QtCore import QCoreApplication, QObject, QTimer, Signal
from shiboken6 import isValid

from memsim_qt.answers.worker import Channel, Job, News, Reply, Request, serve

if TYPE_CHECKING:
    from multiprocessing.process import BaseProcess

POLL_MS = 8
SLICE_S = 0.003  # How long replies may hold the window at a time.


class Search(QObject):
    """One question at a time: a new one cancels the last."""

    began = Signal()  # What was found before no longer holds.
    found = Signal(object)
    ended = Signal(str)  # With why it failed, or with nothing.

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.request: Request | None = None
        self.retried = False

    @property
    def running(self) -> bool:
        return self.request is not None

    def start(self, job: Job, *arguments: Any) -> None:
        self.cancel()
        self.request, self.retried = Request(next(worker().tickets), job, arguments), False
        worker().submit(self)

    def cancel(self) -> None:
        if request := self.request:
            self.request = None
            worker().cancel(request.ticket)

    def end(self, problem: str) -> None:
        self.request = None
        self.ended.emit(problem)


class Worker(QObject):
    """Starts the process when it is first needed, and again if it dies."""

    def __init__(self) -> None:
        super().__init__(QCoreApplication.instance())
        self.tickets = count(1)
        self.process: BaseProcess | None = None
        self._channel: Channel
        self._ready = False  # Until the process listens, a long request would block the window.
        self._searches: WeakValueDictionary[int, Search] = WeakValueDictionary()
        self._poll = QTimer(self, interval=POLL_MS)
        self._poll.timeout.connect(self._receive)

    def submit(self, search: Search) -> None:
        assert search.request
        self._searches[search.request.ticket] = search
        if self.process is None:
            self._spawn()
        self._send(search.request)
        if not self._poll.isActive():  # A drag would put the next poll off for ever.
            self._poll.start()
        search.began.emit()

    def cancel(self, ticket: int) -> None:
        self._searches.pop(ticket, None)
        self._send(Request(ticket))

    def _spawn(self) -> None:
        import multiprocessing  # Not before the first frame.

        context = multiprocessing.get_context("spawn")  # A forked copy of Qt is not safe.
        self._channel, theirs = context.Pipe()
        process = context.Process(target=serve, args=(theirs,), name="MemSim searches", daemon=True)
        # A spawned process runs the main script's imports again, which would load Qt for nothing.
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            process.start()
        finally:
            sys.modules["__main__"] = main
            theirs.close()
        self.process = process

    def _send(self, request: Request) -> None:
        if self._ready:
            try:
                self._channel.send(request)
            except OSError:
                self._ready = False  # The next poll finds that it has died.

    def _receive(self) -> None:
        deadline = time.perf_counter() + SLICE_S
        while self._searches and time.perf_counter() < deadline:
            try:
                if not self._channel.poll():
                    return
                reply = self._channel.recv()
            except (EOFError, OSError):
                self._recover()
                return
            self._deliver(reply)
        if not self._searches:
            self._poll.stop()

    def _deliver(self, reply: Reply) -> None:
        ticket, news, content = reply
        search = self._searches.get(ticket)
        if news is News.READY:
            self._ready = True
            for waiting in list(self._searches.values()):
                assert waiting.request
                self._send(waiting.request)
        elif search is None or not isValid(search):
            self.cancel(ticket)
        elif news is News.FOUND:
            search.found.emit(content)
        else:
            del self._searches[ticket]
            search.end("The search failed." if news is News.CRASHED else content or "")
            if news is News.CRASHED:
                raise RuntimeError(f"a search failed:\n{content}")

    def _recover(self) -> None:
        """Each search gets one more try, in a new process."""
        assert self.process
        self.process.kill()
        self.process.join()
        self._channel.close()
        self.process, self._ready = None, False
        for ticket, search in list(self._searches.items()):
            if isValid(search) and not search.retried:
                search.retried = True
                self.submit(search)
            else:
                del self._searches[ticket]
                if isValid(search):
                    search.end("The search was cut short. Change anything to run it again.")


@cache
def worker() -> Worker:
    return Worker()
